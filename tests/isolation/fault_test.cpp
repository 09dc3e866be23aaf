// Faults in compiles that the application did not ask for.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "isolation/workload.h"
#include "support/session.h"

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

bool process_exists(pid_t process) { return kill(process, 0) == 0; }

struct Fault {
  const char* name;
  const char* expected_message;
};

class CompilerFault : public testing::TestWithParam<Fault> {
 protected:
  /// Runs the test in two processes in turn. Only the first may attempt the compile, and only once.
  void expect_one_attempt() {
    FaultInjector injector;
    const Outcome first = injector.rerun_with_fault(GetParam().name);
    ASSERT_EQ(first.status, 0) << first;
    EXPECT_THAT(first.errors, HasSubstr(GetParam().expected_message));
    const std::vector<pid_t> processes = injector.read_task_processes();
    ASSERT_THAT(processes, SizeIs(1)) << first;
    EXPECT_FALSE(process_exists(processes[0]));

    const Outcome second = injector.rerun_with_fault(GetParam().name);
    ASSERT_EQ(second.status, 0) << second;
    EXPECT_THAT(injector.read_task_processes(), IsEmpty());
  }
};

TEST_P(CompilerFault, InAHotVariantLeavesResultsCorrectAndIsNotRepeated) {
  if (in_child()) {
    EXPECT_TRUE(Workload().launch_until([] { return has_logged("is not repeated"); }));
    return;
  }
  if (!is_cpu_device()) GTEST_SKIP();
  expect_one_attempt();
}

INSTANTIATE_TEST_SUITE_P(, CompilerFault,
                         testing::Values(Fault{"crash", "terminated by signal 11"},
                                         Fault{"abort", "terminated by signal 6"},
                                         Fault{"timeout", "exceeded its time limit"}, Fault{"memory", "out of memory"}),
                         [](const auto& parameter) { return parameter.param.name; });

TEST(CompilerCrash, IsNotRepeatedWithoutACache) {
  if (in_child()) {
    EXPECT_TRUE(Workload().launch_until([] { return has_logged("is not repeated"); }));
    return;
  }
  FaultInjector injector;
  const Outcome child = injector.rerun_with_fault("crash", {{"WEFT_CACHE_DIR", "off"}});
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(injector.read_task_processes(), SizeIs(1));
}

TEST(CompilerCrash, InAnEagerHotVariantFallsBackToTheFirstVariant) {
  if (in_child()) return Workload(1 << 20).launch();
  if (!is_cpu_device()) GTEST_SKIP();
  const Outcome child = FaultInjector().rerun_with_fault("crash");
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.errors, HasSubstr("scramble starts without its hot variant"));
}

/// Adds 5 to {1, 2} in a launch that stays queued until Weft has logged `expected_message`.
std::vector<int> run_queued_launch(const std::string& expected_message) {
  const Kernel add("kernel void add(global int* a) { barrier(0), a[get_global_id(0)] += 5; }");
  const Buffer<int> values{1, 2};
  add.set(0, values);
  Owned<cl_event> gate = create(clCreateUserEvent, context());
  check(clEnqueueMarkerWithWaitList(queue(), 1, gate.address(), nullptr));
  check(add.enqueue({{2}}));
  EXPECT_TRUE(wait_until([&] { return has_logged(expected_message); }));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  return values.read();
}

TEST(CompilerCrash, ForAQueuedLaunchLeavesItsResultCorrect) {
  if (in_child()) {
    EXPECT_EQ(run_queued_launch("terminated by signal 11"), (std::vector{6, 7}));
    return;
  }
  const Outcome child = FaultInjector().rerun_with_fault("crash");
  EXPECT_EQ(child.status, 0) << child;
}

TEST(CompilerCrash, ForAGpuLeavesTheLaunchAVariant) {
  // The mock driver runs no kernel.
  if (in_child()) return static_cast<void>(run_queued_launch(std::getenv("EXPECTED_MESSAGE")));
  for (const Fault& fault : {Fault{"none", "compiled add for the GPU"}, Fault{"crash", "terminated by signal 11"}}) {
    FaultInjector injector;
    const Outcome child = injector.rerun_with_fault(fault.name, {{"LD_LIBRARY_PATH", build_folder() / "lib/mock"},
                                                                 {"CUDA_VISIBLE_DEVICES", "0"},
                                                                 {"WEFT_DEVICE", "gpu0"},
                                                                 {child_variable, "0"},
                                                                 {"EXPECTED_MESSAGE", fault.expected_message}});
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, HasSubstr("compiled add for the GPU"));
    EXPECT_THAT(injector.read_task_processes(), SizeIs(1));
  }
}

TEST(EndlessCompile, AheadOfTheFirstLaunchIsCancelledAndNotAwaited) {
  if (in_child()) {
    const Kernel add("kernel void add(global int* a) { a[get_global_id(0)] += 5; }");
    const Buffer<int> values{1, 2};
    add.set(0, values);
    ASSERT_TRUE(wait_until([] { return !read_task_processes().empty(); }));
    add.run({{2}});
    EXPECT_EQ(values.read(), (std::vector{6, 7}));
    ASSERT_TRUE(wait_until([] { return has_logged("compilation failed"); }));
    EXPECT_FALSE(process_exists(read_task_processes()[0]));
    return;
  }
  if (!is_cpu_device()) GTEST_SKIP();
  const Outcome child = FaultInjector().rerun_with_fault("loop");
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.errors, HasSubstr("the compile was cancelled"));
}

TEST(EndlessCompile, DelaysNeitherForkNorExit) {
  if (in_child()) {
    Workload workload;
    ASSERT_TRUE(workload.launch_until([] { return !read_task_processes().empty(); }));
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    workload.launch();
    EXPECT_TRUE(process_exists(read_task_processes()[0]));
    return;
  }
  FaultInjector injector;
  const Outcome child = injector.rerun_with_fault("loop");
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.errors, Not(HasSubstr("time limit")));
  EXPECT_FALSE(process_exists(injector.read_task_processes().at(0)));
}

TEST(EndlessCompile, EndsWhenTheApplicationIsKilled) {
  if (in_child()) {
    ASSERT_TRUE(Workload().launch_until([] { return !read_task_processes().empty(); }));
    // A stopped process uses no processor time, so its own limit cannot end it.
    kill(read_task_processes()[0], SIGSTOP);
    raise(SIGKILL);
  }
  FaultInjector injector;
  const Outcome child = injector.rerun_with_fault("loop");
  ASSERT_EQ(child.status, 128 + SIGKILL) << child;
  EXPECT_TRUE(wait_until([&] { return !process_exists(injector.read_task_processes().at(0)); }));
}

TEST(UnavailableCompilerProcess, LeavesTheKernelOnItsVariantAndIsNotCached) {
  if (in_child()) {
    EXPECT_TRUE(Workload().launch_until([] { return has_logged(std::getenv("EXPECTED_MESSAGE")); }));
    return;
  }
  FaultInjector injector;
  const Outcome first = injector.rerun_with_fault("start", {{"EXPECTED_MESSAGE", "could be started"}});
  ASSERT_EQ(first.status, 0) << first;
  const Outcome second = injector.rerun_with_fault("none", {{"EXPECTED_MESSAGE", ", hot"}});
  EXPECT_EQ(second.status, 0) << second;
}

}  // namespace
}  // namespace weft::test
