#include "cli/child.h"
#include "cli/driver.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace weft::cli {
namespace {

/// The command as the MPI helper runs it. No rank can check the device's name before all have listed theirs.
std::vector<std::string> in_cluster(std::vector<std::string> command, const CLI::Option& device) {
  const auto helper = std::filesystem::read_symlink("/proc/self/exe").replace_filename("weft-cluster");
  if (!std::filesystem::exists(helper)) stop(helper, " is missing: Weft was built without MPI");
  select_driver();
  if (!device.empty()) setenv("WEFT_DEVICE", device.as<std::string>().c_str(), 1);
  command.insert(command.begin(), {helper, driver_path()});
  return command;
}

}  // namespace

void add_run(CLI::App& app) {
  CLI::App* run = app.add_subcommand("run", "Run COMMAND... with Weft as its only OpenCL platform")->prefix_command();
  run->footer("Examples:\n  weft run clinfo\n  weft run --device gpu python3 train.py");
  const CLI::Option* device = add_device_option(*run);
  const CLI::Option* cluster =
      run->add_flag("--cluster")->description("Under mpirun: run it with every rank's devices");
  run->callback([&app, device, cluster] {
    const std::vector<std::string> command = command_of(app);
    if (!cluster->empty()) become(in_cluster(command, *device));
    select_driver(*device);
    become(command);
  });
}

}  // namespace weft::cli
