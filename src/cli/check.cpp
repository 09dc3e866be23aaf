#include <map>

#include "cli/child.h"
#include "cli/driver.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "support/journal_json.h"

namespace weft::cli {
namespace {

const std::vector<std::string> kinds{"out-of-bounds", "misaligned",        "read-only-write",   "write-only-read",
                                     "data-race",     "divergent-barrier", "uninitialised",     "api-error",
                                     "leak",          "use-after-release", "used-while-mapped", "unchecked"};

/// A note is shown, but is no fault.
bool is_note(const Finding& finding) { return finding.kind == "unchecked"; }

/// Findings with the same key are repeats, whichever work-item, launch or process they come from.
std::string key_of(const Finding& finding) {
  const SourcePlace& place = finding.place;
  return nlohmann::json{finding.kind, finding.kernel, finding.object, place,
                        finding.work_item.empty() ? finding.message : ""}
      .dump();
}

class Check {
 public:
  explicit Check(CLI::App& subcommand) : report_(subcommand, true) {
    subcommand.add_flag("--quick", is_quick_, "Do not look for data races or uninitialised local memory");
    subcommand.add_option("--ignore", ignored_, "Leave out findings of this kind")
        ->check(CLI::IsMember(kinds))
        ->allow_extra_args(false)
        ->delimiter(',');
  }

  void run(const std::vector<std::string>& command) {
    set_environment();
    report_.open_output();  // Fails before the command runs, if it is to fail.
    WatchedCommand watched("WEFT_CHECK_FILE");
    watched.run(command, report_.takes_output(), [&](const std::string& line) { add(nlohmann::json::parse(line)); });
    const size_t faults = findings_.size() - std::ranges::count_if(findings_, is_note);
    if (report_.is_json()) {
      report_.print_json({{"findings", findings_}});
    } else {
      summarise(faults);
    }
    watched.pass_on_failure();
    if (faults != 0) throw CLI::RuntimeError(1);
  }

 private:
  void set_environment() const {
    select_driver();
    setenv("WEFT_DEVICE", "cpu", 1);
    setenv("WEFT_CHECK_QUICK", is_quick_ ? "1" : "", 1);
    setenv("WEFT_BUILD_OPTIONS", concat(setting(Setting::build_options), " -weft-describe").c_str(), 1);
    setenv("PYOPENCL_NO_CACHE", "1", 1);  // The binaries in its cache have no source lines.
  }

  void add(const Finding& finding) {
    if (std::ranges::contains(ignored_, finding.kind)) return;
    const auto [known, is_new] = places_.try_emplace(key_of(finding), findings_.size());
    if (!is_new) {
      findings_[known->second].count += finding.count;
      return;
    }
    findings_.push_back(finding);
    if (!report_.is_json()) show(finding);
  }

  void show(const Finding& finding) {
    const bool is_in_kernel = !finding.work_item.empty();
    const Newlines newlines = finding.kind == "api-error" ? Newlines::keep : Newlines::escape;  // For a build log.
    report_.print_text(finding.place.line != 0 ? report_.label(finding.place) : EscapedText{"weft: "},
                       report_.paint(is_note(finding) ? Colour::yellow : Colour::red, finding.kind),
                       is_in_kernel ? " in kernel " + finding.kernel : "", ": ",
                       EscapedText{escape_text(finding.message, newlines)}, '\n');
    report_.quote(finding.place);
    if (is_in_kernel && finding.place.line == 0) {
      report_.print_text("  (no source line: the program came from a binary or from SPIR-V)\n");
    }
    if (finding.other_place.line == 0) return;
    report_.print_text(report_.label(finding.other_place), "the other access is here\n");
    report_.quote(finding.other_place);
  }

  void summarise(size_t faults) {
    report_.print_text("weft check: ",
                       faults == 0 ? report_.paint(Colour::green, "no faults found")
                                   : report_.paint(Colour::red, count_text(faults, "fault")),
                       '\n');
    for (const Finding& finding : findings_) {
      if (is_note(finding)) continue;
      report_.print_text(concat(std::setw(10), finding.count), " x ", finding.kind,
                         finding.work_item.empty()
                             ? ": " + finding.message.substr(0, finding.message.find(':'))
                             : concat(" in kernel ", finding.kernel, ", line ", finding.place.line),
                         '\n');
    }
  }

  Report report_;
  bool is_quick_ = false;
  std::vector<std::string> ignored_;
  std::vector<Finding> findings_;
  std::map<std::string, size_t> places_;
};

}  // namespace

void add_check(CLI::App& app) {
  CLI::App* check = app.add_subcommand("check", "Run COMMAND... and report bad accesses, races and misuse of the API");
  check->prefix_command()->footer(
      "The exit status is the command's, or 1 if that is 0 and there were faults.\n\n"
      "Examples:\n  weft check ./app input.dat\n  weft check --ignore leak --json python3 test.py");
  check->callback([&app, job = std::make_shared<Check>(*check)] { job->run(command_of(app)); });
}

}  // namespace weft::cli
