#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

/// Builds programs that no cache has, until it is told to stop.
void keep_building(const std::stop_token& stop) {
  static std::atomic<int> next = 0;
  while (!stop.stop_requested()) build(kernel_with("*out = " + std::to_string(next++) + " + __TIME__[0];"));
}

TEST(CompilerThreads, ManyCallersEachGetTheirOwnProgram) {
  std::vector<Program> programs(8);
  context();
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back(
          [&programs, i] { programs[i] = build(kernel_with("*out = 900 + N;"), "-DN=" + std::to_string(i)); });
    }
  }
  for (int i = 0; i < 8; ++i) EXPECT_EQ(result_of(programs[i]), 900 + i);
}

TEST(CompilerThreads, CallerNeedsLittleStack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  Program program;
  const auto work = [](void* result) -> void* {
    *static_cast<Program*>(result) =
        build(kernel_with("*out = " + std::string(1000, '(') + "8" + std::string(1000, ')') + ";"));
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, work, &program), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_EQ(result_of(program), 8);
}

TEST(CompilerThreads, ChildForkedDuringABuildCanBuild) {
  context();
  const std::jthread builder(keep_building);
  for (int i = 0; i < 5; ++i) {
    build(kernel_with("*out = __TIME__[1];"));
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(try_build(kernel_with("*out = __TIME__[2];")).code == CL_SUCCESS ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST(CompilerThreads, ProcessMayExitDuringABuildAndBuildWhileItExits) {
  if (in_child()) {
    std::atexit([] { std::cout << "at exit: " << try_build(kernel_with("*out = __TIME__[3];")).code << std::endl; });
    build(kernel_with("*out = __TIME__[4];"));
    std::thread([] { keep_building({}); }).detach();
    return;
  }
  const Outcome child = rerun();
  EXPECT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.output, HasSubstr("at exit: 0"));
}

}  // namespace
}  // namespace weft::test
