#include <string>

#include "cli/subcommands.h"
#include "support/escape.h"
#include "support/log.h"

namespace {

std::string settings_help() {
  std::string text = "Environment:";
  for (const weft::SettingInfo& setting : weft::all_settings()) {
    text += weft::concat("\n  ", std::left, std::setw(28), setting.variable, setting.meaning);
  }
  return text;
}

/// The driver would ignore an invalid value, and name it only under WEFT_LOG.
void validate_settings() {
  for (const weft::SettingError& error : weft::get_setting_errors()) weft::print_message(error.message);
  if (!weft::get_setting_errors().empty()) throw CLI::RuntimeError(1);
}

std::string format_usage_error(const CLI::App* app, const CLI::Error& error) {
  return weft::escape_text(CLI::FailureMessage::simple(app, error), weft::Newlines::keep);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Weft, an OpenCL implementation", "weft");
  app.set_version_flag("--version", "Weft " WEFT_VERSION);
  app.require_subcommand(1);
  app.failure_message(format_usage_error);
  app.parse_complete_callback([&app] {
    // `weft doctor` reports invalid settings itself, and the others here read none.
    for (const char* name : {"doctor", "install", "uninstall", "completion", "man"}) {
      if (app.got_subcommand(name)) return;
    }
    validate_settings();
  });
  using namespace weft::cli;
  for (const auto add : {add_run, add_devices, add_check, add_compile, add_explain, add_profile, add_doctor,
                         add_install, add_cache, add_manuals}) {
    add(app);
  }
  // Set last, or the subcommands would inherit them. CLI11 hands what follows `--` to the parent.
  app.prefix_command();
  app.footer("`weft SUBCOMMAND --help` has examples.\n\n" + settings_help());
  CLI11_PARSE(app, argc, argv);
} catch (const std::exception& error) {
  weft::print_message(error.what());
  return 1;
}
