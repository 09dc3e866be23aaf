#include "cli/driver.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace weft::cli {
namespace {

void cache(Report& report, bool clears) {
  const tools::Reply found = ask_driver({.job = tools::Request::show_cache});
  const tools::Reply left = clears ? ask_driver({.job = tools::Request::clear_cache}) : found;
  if (!left.error.empty()) stop(left.error);
  if (report.is_json()) {
    report.print_json({{"folder", left.cache.folder},
                       {"entries", left.cache.entries},
                       {"bytes", left.cache.bytes},
                       {"limit", left.cache.limit}});
  } else if (left.cache.folder.empty()) {
    report.print_text("The cache is off.\n");
  } else if (clears) {
    report.print_text("Removed ", bytes_text(found.cache.bytes - left.cache.bytes), " from ", left.cache.folder, '\n');
  } else {
    report.print_text("folder   ", left.cache.folder, "\nentries  ", left.cache.entries, "\nsize     ",
                      bytes_text(left.cache.bytes), " of ", bytes_text(left.cache.limit), '\n');
  }
  if (clears && left.cache.entries != 0) stop("some entries in ", left.cache.folder, " could not be removed");
}

}  // namespace

void add_cache(CLI::App& app) {
  CLI::App* command = app.add_subcommand("cache", "Show or clear the kernel cache");
  command->footer("Examples:\n  weft cache\n  weft cache clear");
  const CLI::Option* action =
      command->add_option("ACTION", "What to do")->check(CLI::IsMember({"show", "clear"}))->default_str("show");
  command->callback(
      [action, report = std::make_shared<Report>(*command)] { cache(*report, action->as<std::string>() == "clear"); });
}

}  // namespace weft::cli
