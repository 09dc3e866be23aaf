#include "generated/trial.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "generated/executor.h"
#include "generated/shared.h"
#include "support/session.h"
#include "support/text.h"

namespace weft::generated {
namespace {

/// How far the trial's process got, which outlasts a crash.
struct Progress {
  size_t build = 0;
  int launch = -1;
  bool passed = false;
  Fault::Kind kind = Fault::crash;
  char message[4000] = {};

  void fail(Fault::Kind how, const std::string& text) {
    kind = how;
    text.copy(message, sizeof message - 1);
  }
};

Executor build(const Trial& trial, std::string options) {
  if (options == as_plain_c) return build_for_host(trial.source);
  if (std::getenv(test::other_driver_variable) != nullptr) options = options == plain_plan ? "-cl-opt-disable" : "";
  if (trial.blueprint.modern) options += " -cl-std=CL3.0";
  if (trial.blueprint.plain_c) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  return build_for_device(trial.source, options + " -w");
}

void compare_builds(const Trial& trial, Progress& progress) {
  test::select_device(trial.seed % test::device_count());
  std::vector<Memory> initial, expected;
  for (const Launch& launch : trial.launches) initial.push_back(initial_memory(trial.blueprint, launch));
  for (; progress.build < trial.builds.size(); ++progress.build) {
    progress.launch = -1;
    const Executor execute = build(trial, trial.builds[progress.build]);
    for (size_t i = 0; i < trial.launches.size(); ++i) {
      progress.launch = static_cast<int>(i);
      for (int repeat = progress.build == 0 ? 1 : trial.repeats; repeat > 0; --repeat) {
        Memory memory = initial[i];
        execute(trial.launches[i], memory);
        if (progress.build == 0) expected.push_back(memory);
        const std::string found = difference(memory, expected[i]);
        if (!found.empty()) return progress.fail(Fault::wrong_result, found);
      }
    }
  }
  progress.passed = true;
}

[[noreturn]] void be_child(const Trial& trial, bool quiet, Progress& progress) {
  const rlimit no_core{}, processor_time{trial.time_limit, RLIM_INFINITY};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_CPU, &processor_time);
  alarm(20 * trial.time_limit);  // For a deadlock, which uses no processor time.
  if (quiet) close(STDERR_FILENO);
  if (!trial.cpu_level.empty()) setenv("WEFT_CPU_LEVEL", trial.cpu_level.c_str(), 1);
  try {
    compare_builds(trial, progress);
  } catch (const std::exception& error) {
    progress.fail(Fault::error, error.what());
  }
  _exit(0);
}

}  // namespace

std::optional<Fault> run_trial(const Trial& trial, bool quiet) {
  const Shared<Progress> progress;
  const pid_t child = start_process([&] { be_child(trial, quiet, *progress); });
  int status = 0;
  waitpid(child, &status, 0);
  if (progress->passed) return std::nullopt;
  Fault fault{progress->kind, progress->build, progress->launch, progress->message};
  if (WIFSIGNALED(status)) {
    fault.kind = WTERMSIG(status) == SIGXCPU || WTERMSIG(status) == SIGALRM ? Fault::hang : Fault::crash;
    fault.message = fault.kind == Fault::hang ? "no end within the time limit" : strsignal(WTERMSIG(status));
  }
  return fault;
}

std::string describe(const Trial& trial, const Fault& fault) {
  std::string text = concat("seed ", trial.seed, ": ", fault.message, "\n  build: '", trial.builds[fault.build], "'");
  if (fault.build > 0) text += concat(", against '", trial.builds[0], "'");
  if (trial.blueprint.modern) text += ", OpenCL C 3.0";
  if (!trial.cpu_level.empty()) text += ", WEFT_CPU_LEVEL=" + trial.cpu_level;
  for (int i = 0; i <= fault.launch; ++i) {
    text += concat(i == fault.launch ? "\n  launch: " : "\n  after: ", trial.launches[i]);
  }
  return text + '\n';
}

}  // namespace weft::generated
