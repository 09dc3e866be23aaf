#include "cli/driver.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace weft::cli {
namespace {

template <class T>
T number(cl_device_id device, cl_device_info name) {
  T value = 0;
  WEFT_CL(clGetDeviceInfo)(device, name, sizeof value, &value, nullptr);
  return value;
}

const char* type_name(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "cpu";
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : "accelerator";
}

void print_devices(Report& report) {
  select_driver();
  validate_device_setting();
  std::vector<std::vector<std::string>> rows{{"type", "name", "units", "memory/MiB"}};
  nlohmann::json list = nlohmann::json::array();
  for (cl_device_id device : list_devices()) {
    const std::string type = type_name(number<cl_device_type>(device, CL_DEVICE_TYPE));
    const std::string name = device_text(device, CL_DEVICE_NAME);
    const auto units = number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    const auto bytes = number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    rows.push_back({type, name, concat(units), concat(bytes >> 20)});
    list.push_back({{"type", type}, {"name", name}, {"units", units}, {"memory_bytes", bytes}});
  }
  if (!report.is_json()) return report.table(rows, 2);
  report.print_json({{"devices", list}});
}

}  // namespace

void add_devices(CLI::App& app) {
  CLI::App* devices = app.add_subcommand("devices", "List the devices");
  devices->footer("Examples:\n  weft devices\n  weft devices --json");
  devices->callback([report = std::make_shared<Report>(*devices)] { print_devices(*report); });
}

}  // namespace weft::cli
