// The compiler process, as the application and its surroundings see it.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "isolation/workload.h"

namespace weft::test {
namespace {

void launch_until_hot() {
  EXPECT_TRUE(Workload().launch_until([] { return has_logged(", hot"); }));
}

void expect_success_in_child(const std::string& fault, const Environment& added = {}) {
  const Outcome child = FaultInjector().rerun_with_fault(fault, added);
  EXPECT_EQ(child.status, 0) << child;
}

TEST(CompilerProcess, IsInvisibleToWaitAndSigchldInASubreaper) {
  if (!in_child()) return expect_success_in_child("loop");
  static volatile sig_atomic_t has_signal = 0;
  std::signal(SIGCHLD, [](int) { has_signal = 1; });
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  Workload workload;
  ASSERT_TRUE(workload.launch_until([] { return !read_task_processes().empty(); }));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  kill(read_task_processes()[0], SIGKILL);
  ASSERT_TRUE(wait_until([] { return has_logged("terminated by signal 9"); }));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  EXPECT_EQ(has_signal, 0);
}

TEST(CompilerProcess, HoldsNoDescriptorOfTheApplication) {
  if (!in_child()) return expect_success_in_child("loop");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const int saved_input = dup(STDIN_FILENO);
  dup2(ends[1], STDIN_FILENO);
  ASSERT_TRUE(Workload().launch_until([] { return !read_task_processes().empty(); }));
  close(ends[1]);
  dup2(saved_input, STDIN_FILENO);
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 0) << "the pipe still has a writer";
}

TEST(CompilerProcess, ServesSeveralCompilesAndIsReplacedIfItEnds) {
  if (!in_child()) return expect_success_in_child("none");
  const auto compile_ahead = [](const std::string& name) {
    const Kernel kernel("kernel void " + name + "(global int* a) { *a = 1; }");
    const Buffer<int> value(1);
    kernel.set(0, value);
    EXPECT_TRUE(wait_until([&] { return has_logged("compiled " + name); }));
  };
  if (!is_cpu_device()) GTEST_SKIP();
  compile_ahead("first");
  compile_ahead("second");
  const pid_t process = read_task_processes().at(0);
  kill(process, SIGKILL);
  compile_ahead("third");
  EXPECT_THAT(read_task_processes(), testing::ElementsAre(process, process, testing::Ne(process)));
}

TEST(CompilerProcess, StartsWhereSigchldIsIgnored) {
  if (!in_child()) return expect_success_in_child("none");
  std::signal(SIGCHLD, SIG_IGN);
  launch_until_hot();
}

TEST(CompilerProcess, StartsAfterTheApplicationHasClosedEveryDescriptor) {
  if (!is_cpu_device()) GTEST_SKIP();
  if (!in_child()) return expect_success_in_child("none");
  closefrom(STDERR_FILENO + 1);
  ASSERT_GE(open("/dev/null", O_RDONLY), 0);
  launch_until_hot();
}

TEST(CompilerProcess, StartsFromALibraryThatIsNotExecutableAndHasBeenReplaced) {
  if (in_child()) {
    context();
    const char* library = std::getenv("OCL_ICD_FILENAMES");
    std::filesystem::remove(library);
    write_file(library, "a later version");
    return launch_until_hot();
  }
  const ScratchFolder directory;
  const std::filesystem::path library = directory.path() / "libweft.so";
  std::filesystem::copy_file(build_folder() / "lib/libweft.so", library);
  std::filesystem::permissions(library, std::filesystem::perms::owner_read);
  expect_success_in_child("none", {{"OCL_ICD_VENDORS", library}, {"OCL_ICD_FILENAMES", library}});
}

TEST(CompilerProcess, StartsInAForkedChild) {
  if (!is_cpu_device()) GTEST_SKIP();
  if (!in_child()) return expect_success_in_child("none", {{"WEFT_CACHE_DIR", "off"}});
  launch_until_hot();
  const pid_t parent_compiler = read_task_processes().at(0);
  EXPECT_TRUE(holds_in_fork([&] {
    return Workload().launch_until([&] { return read_task_processes().back() != parent_compiler; }) && !HasFailure();
  }));
}

TEST(MemoryDenyWriteExecute, AllowsFirstAndHotVariants) {
  constexpr int set_mdwe = 65, refuse_exec_gain = 1;  // PR_SET_MDWE, from Linux 6.3.
  if (!in_child()) return expect_success_in_child("none");
  if (prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) != 0) GTEST_SKIP();
  launch_until_hot();
}

}  // namespace
}  // namespace weft::test
