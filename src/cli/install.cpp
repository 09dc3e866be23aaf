#include <iostream>

#include "cli/driver.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

void install(const fs::path& file) {
  const fs::path driver = driver_path();
  fs::create_directories(file.parent_path());
  write_file(file, driver.string() + '\n');
  fs::permissions(file, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  std::cout << "Registered " << escape_text(driver.string()) << " in " << escape_text(file.string()) << '\n';
  if (std::error_code ignored; !fs::equivalent(file.parent_path(), vendor_folder(), ignored)) {
    std::cout << "Programs will find it after: export OCL_ICD_VENDORS=" << escape_text(file.parent_path().string())
              << '\n';
  }
}

void uninstall(const fs::path& file) {
  std::cout << (fs::remove(file) ? "Removed " : "Nothing to do: there is no ") << escape_text(file.string()) << '\n';
}

void add_action(CLI::App& app, const std::string& name, const char* description, void (*action)(const fs::path&)) {
  CLI::App* command = app.add_subcommand(name, description);
  command->footer(concat("Examples:\n  sudo weft ", name, "\n  weft ", name, " --vendors ~/.config/OpenCL/vendors"));
  const CLI::Option* folder =
      command->add_option("--vendors", "The folder of vendor files; by default the loader's")->type_name("FOLDER");
  command->callback([folder, action] {
    try {
      action(fs::absolute(folder->empty() ? vendor_folder() : fs::path(folder->as<std::string>())) / "weft.icd");
    } catch (const std::runtime_error& error) {
      if (errno != EACCES && errno != EROFS) throw;
      stop(error.what(), "\nRun it with sudo, or name a folder of your own with --vendors.");
    }
  });
}

}  // namespace

void add_install(CLI::App& app) {
  add_action(app, "install", "Register the driver with the ICD loader, for every program", install);
  add_action(app, "uninstall", "Undo `weft install`", uninstall);
}

}  // namespace weft::cli
