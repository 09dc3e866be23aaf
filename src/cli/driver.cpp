#include "cli/driver.h"

#include <dlfcn.h>

#include "cli/output.h"
#include "support/loader.h"

namespace weft::cli {
namespace {

void* function_in(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) stop(dlerror());
  return function;
}

}  // namespace

void* loader_function(const char* name) { return function_in(loader_name, name); }

std::filesystem::path driver_path() {
  auto library = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libweft.so";
  if (!std::filesystem::exists(library)) stop("the driver ", library, " is missing");
  return library;
}

void select_driver() { load_only(driver_path()); }

void validate_device_setting() {
  if (setting(Setting::device).empty() || !list_devices().empty()) return;
  stop("WEFT_DEVICE: no device has the name or type '", setting(Setting::device),
       "'; `weft devices` lists them when it is unset");
}

const CLI::Option* add_device_option(CLI::App& subcommand) {
  return subcommand.add_option("--device", "Show it only the devices with this name or type")->type_name("NAME");
}

void select_driver(const CLI::Option& device) {
  select_driver();
  if (device.empty()) return validate_device_setting();
  const auto name = device.as<std::string>();
  setenv("WEFT_DEVICE", name.c_str(), 1);
  if (list_devices().empty()) stop("no device has the name or type '", name, "'; `weft devices` lists them");
}

std::vector<cl_device_id> list_devices() {
  cl_platform_id platform = nullptr;
  if (WEFT_CL(clGetPlatformIDs)(1, &platform, nullptr) != CL_SUCCESS) stop("the ICD loader could not load the driver");
  cl_uint count = 0;
  if (WEFT_CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  WEFT_CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

std::string device_text(cl_device_id device, cl_device_info name) {
  size_t size = 1;
  WEFT_CL(clGetDeviceInfo)(device, name, 0, nullptr, &size);
  std::string value(size - 1, '\0');
  WEFT_CL(clGetDeviceInfo)(device, name, size, value.data(), nullptr);
  return value;
}

tools::Reply ask_driver(const tools::Request& request) {
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(function_in(driver_path().c_str(), "clGetExtensionFunctionAddress"));
  const auto answer = reinterpret_cast<tools::Entry*>(find(tools::entry_name));
  if (answer == nullptr) stop("the driver ", driver_path(), " is not Weft " WEFT_VERSION);
  tools::Reply reply;
  answer(request, reply);
  return reply;
}

std::filesystem::path vendor_folder() {
  for (const char* variable : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    const char* value = std::getenv(variable);
    const std::filesystem::path folder = value != nullptr ? value : "";
    // Debian's loader also takes one vendor file or one library there.
    const bool names_file = folder.extension() == ".icd" || folder.filename().string().contains(".so");
    if (!folder.empty() && (std::filesystem::is_directory(folder) || !names_file)) return folder;
  }
  return "/etc/OpenCL/vendors";
}

}  // namespace weft::cli
