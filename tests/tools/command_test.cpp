// What the subcommands have in common, and the small ones.

#include <csignal>

#include "tools/tool.h"

namespace weft::test {
namespace {

const Words subcommands{"run",    "devices", "check",     "compile", "explain",    "profile",
                        "doctor", "install", "uninstall", "cache",   "completion", "man"};

class Wrapper : public testing::TestWithParam<std::string> {
 protected:
  Outcome wrap(Words command) const {
    if (GetParam() == "profile") command.insert(command.begin(), {"--timeline", folder_.path() / "timeline"});
    command.insert(command.begin(), GetParam());
    return run_weft(command);
  }

  ScratchFolder folder_;
};
INSTANTIATE_TEST_SUITE_P(Tools, Wrapper, testing::Values("check", "profile"));

TEST_P(Wrapper, PassesArgumentsAndStatusOn) {
  const Outcome outcome = wrap({"sh", "-c", "echo $0 $1; exit 7", "--json", "-o"});
  EXPECT_EQ(outcome.output, "--json -o\n");
  EXPECT_EQ(outcome.status, 7);
}

TEST_P(Wrapper, DiesOfTheCommandsSignal) { EXPECT_EQ(wrap({"sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM); }

TEST_P(Wrapper, PassesSignalsOn) {
  EXPECT_EQ(wrap({"sh", "-c", "trap 'exit 9' TERM; kill -TERM $PPID; for i in $(seq 500); do sleep 0.02; done"}).status,
            9);
}

TEST_P(Wrapper, NamesAMissingCommand) {
  const Outcome outcome = wrap({"no-such-command"});
  EXPECT_EQ(outcome.status, 127);
  EXPECT_EQ(outcome.errors, "weft: cannot run no-such-command: No such file or directory\n");
  EXPECT_THAT(wrap({}).errors, HasSubstr("COMMAND is required"));
}

TEST_P(Wrapper, KeepsJsonApartFromTheCommandsOutput) {
  const Outcome outcome = wrap({"--json", "echo", "noise"});
  EXPECT_TRUE(json::accept(outcome.output)) << outcome;
  EXPECT_EQ(outcome.errors, "noise\n");
  const std::string file = folder_.path() / "report";
  EXPECT_EQ(wrap({"--json", "-o", file, "echo", "noise"}).output, "noise\n");
  EXPECT_TRUE(json::accept(read_file(file)));
}

TEST(Help, EverySubcommandHasExamplesAndAManualEntry) {
  const std::string page = read_file(build_folder() / "share/man/man1/weft.1");
  for (const std::string& name : subcommands) {
    EXPECT_THAT(run_weft({name, "--help"}).output, testing::ContainsRegex("Examples:\n.*weft " + name));
    EXPECT_THAT(page, HasSubstr(".SS weft " + name + '\n'));
  }
}

TEST(Colour, AppearsOnlyOnATerminal) {
  const auto on_terminal = [](const Environment& added) {
    return run_process({"script", "-qec", weft_path() + " check true", "/dev/null"}, added).output;
  };
  EXPECT_THAT(on_terminal({}), HasSubstr("\033[32mno faults"));
  EXPECT_THAT(on_terminal({{"NO_COLOR", "1"}}), HasSubstr(": no faults"));
  EXPECT_THAT(run_weft({"check", "true"}).errors, HasSubstr(": no faults"));
}

TEST(Completion, BashCompletesSubcommandsOptionsAndValues) {
  const auto complete = [](const std::string& words) {
    return run_process({"bash", "-c",
                        "source <(" + weft_path() + " completion bash); COMP_WORDS=(weft " + words +
                            "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _weft; echo ${COMPREPLY[*]}"})
        .output;
  };
  EXPECT_EQ(complete("doc"), "doctor\n");
  EXPECT_EQ(complete("check --q"), "--quick\n");
  EXPECT_EQ(complete("compile a.cl --emit p"), "ptx\n");
  EXPECT_EQ(complete("cache c"), "clear\n");
  EXPECT_NE(run_weft({"completion", "csh"}).status, 0);
}

TEST(Cache, ShowsEntriesAndClearsOnlyThose) {
  const ScratchFile kernel("k.cl", "kernel void k() {}");
  const Environment own{{"WEFT_CACHE_DIR", kernel.folder.path()}};
  const auto entries = [&] { return json::parse(run_weft({"cache", "--json"}, own).output)["entries"]; };
  EXPECT_EQ(entries(), 0);
  ASSERT_EQ(run_weft({"compile", kernel.path, "--emit", "llvm"}, own).status, 0);
  EXPECT_EQ(entries(), 1);
  EXPECT_THAT(run_weft({"cache"}, own).output, HasSubstr(kernel.folder.path()));
  EXPECT_EQ(run_weft({"cache", "clear"}, own).status, 0);
  EXPECT_EQ(entries(), 0);
  EXPECT_TRUE(std::filesystem::exists(kernel.path));
  EXPECT_EQ(run_weft({"cache"}, {{"WEFT_CACHE_DIR", "off"}}).output, "The cache is off.\n");
}

void do_some_work() {
  const Kernel kernel("kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }");
  const Buffer<int> data(1000);
  data.write(std::vector<int>(250));
  for (int i = 0; i < 5; ++i) kernel.run({.global = {1000}}, data);
  data.read();
}

TEST(Profile, CountsLaunchesCompilesAndBytes) {
  if (in_child()) return do_some_work();
  const ScratchFolder folder;
  const std::string timeline = folder.path() / "timeline.json";
  const Outcome outcome = rerun_under({"profile", "--json", "--timeline", timeline});
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::map<std::string, json> rows;
  const json report = json::parse(outcome.output);
  for (const json& row : report["rows"])
    rows[row["kind"].get<std::string>() + ' ' + row["name"].get<std::string>()] = row;
  EXPECT_EQ(rows["kernel twice"]["count"], 5);
  EXPECT_EQ(rows["kernel twice"]["device"], "cpu");
  EXPECT_GT(rows["compile twice"]["total_ns"], 0);
  EXPECT_EQ(rows["transfer write"]["bytes"], 1000);
  EXPECT_EQ(rows["transfer read"]["bytes"], 4000);

  const json events = json::parse(read_file(timeline))["traceEvents"];
  EXPECT_EQ(std::ranges::count_if(events,
                                  [](const json& e) { return e["ph"] == "X" && e["cat"] == "kernel" && e["dur"] > 0; }),
            5);
  EXPECT_THAT(rerun_under({"profile", "--timeline", timeline}).errors,
              testing::ContainsRegex("kernel +twice +cpu +5 "));
}

TEST(Profile, RefusesATimelineThatCannotBeWrittenBeforeRunning) {
  const Outcome outcome = run_weft({"profile", "--timeline", "/nowhere/timeline.json", "echo", "ran"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.output, "");
  EXPECT_THAT(outcome.errors, HasSubstr("cannot write /nowhere/timeline.json"));
}

}  // namespace
}  // namespace weft::test
