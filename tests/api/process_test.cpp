// Weft as a guest in the application's process.
#include <malloc.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "calls.h"

namespace weft::test {
namespace {

constexpr size_t many = 1 << 20;  // Enough work-items to call for the workers.

bool adds_up(const Kernel& add) {
  const Buffer<int> values(many, 1);
  add.run({{many}}, values, 2);
  return values.read() == std::vector(many, 3);
}

/// The value of a field of /proc's status file, for each of Weft's workers.
std::vector<std::string> workers_field(const std::string& name) {
  std::vector<std::string> values;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string status = read_file(task.path() / "status");
    if (!status.contains("weft worker")) continue;
    const size_t start = status.find(name + ":\t") + name.size() + 2;
    values.push_back(status.substr(start, status.find('\n', start) - start));
  }
  return values;
}

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < 32; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

TEST(Fork, ChildAndGrandchildUseOldAndNewObjects) {
  if (!is_cpu()) GTEST_SKIP();
  const Kernel add(add_source);
  ASSERT_TRUE(adds_up(add));
  EXPECT_TRUE(holds_in_fork([&] {
    return adds_up(add) && adds_up(Kernel(add_source, "-DNEW")) && holds_in_fork([&] { return adds_up(add); });
  }));
  EXPECT_TRUE(adds_up(add));
}

TEST(Fork, WhileAnotherThreadIsBusyLeavesTheChildAbleToWork) {
  if (!is_cpu()) GTEST_SKIP();
  const std::jthread busy([&, own = context()](const std::stop_token& stop) {
    while (!stop.stop_requested()) fills_a_buffer(own, many);
  });
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(holds_in_fork([&] { return fills_a_buffer(new_context(), many); }));
}

TEST(Fork, QueueWithWorkInFlightFailsInTheChildRatherThanHangs) {
  const Event gate = new_gate();
  hold_back(queue(), gate);
  EXPECT_TRUE(holds_in_fork([] { return clFinish(queue()) == CL_OUT_OF_RESOURCES; }));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(clFinish(queue()), CL_SUCCESS);
}

TEST(Signals, HandlersStayAsTheyWereAndWorkersTakeNone) {
  CONTINUE_IN_CHILD({"WEFT_CACHE_DIR", "off"});
  const auto before = signal_handlers();
  EXPECT_TRUE(adds_up(Kernel(add_source)));
  EXPECT_EQ(try_build("not a program").code, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(signal_handlers(), before);
  for (const std::string& blocked : workers_field("SigBlk")) {
    for (const int number : {SIGINT, SIGTERM, SIGALRM, SIGCHLD})
      EXPECT_EQ(std::stoull(blocked, nullptr, 16) >> (number - 1) & 1, 1U);
  }
}

TEST(Workers, DoNotStartForSmallTransfers) {
  CONTINUE_IN_CHILD();
  const Buffer<int> values(1024);
  fill(queue(), values, 4, {}, 1024);
  EXPECT_EQ(values.read(), std::vector(1024, 4));
  EXPECT_THAT(workers_field("Name"), testing::IsEmpty());
}

TEST(Workers, KeepToTheirNumberAndSleepWhenIdle) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD({"WEFT_THREADS", "6"}, {"WEFT_SEPARATE_CPUS", ""});
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 6U);
  const Kernel add(add_source);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(adds_up(add));
  const auto all_asleep = testing::Each(testing::StartsWith("S"));
  for (int i = 0; i < 3000 && !testing::Value(workers_field("State"), all_asleep); ++i) usleep(10'000);
  EXPECT_THAT(workers_field("State"),
              testing::AllOf(all_asleep, testing::SizeIs(testing::AllOf(testing::Ge(1), testing::Le(6)))));
}

TEST(Workers, ShareTheWorkOfManyQueuesAtOnce) {
  CONTINUE_IN_CHILD({"WEFT_THREADS", "12"});
  const Owned<cl_program> program = build(add_source);
  constexpr size_t count = 200'000;
  constexpr int rounds = 30;
  std::vector<std::jthread> threads;
  for (int t = 0; t < 20; ++t) {
    threads.emplace_back([&, t] {
      const Queue own = new_queue(t % 2 == 0 ? out_of_order : 0);
      const Kernel add(program, "add");
      const Memory buffers[] = {new_buffer(count * sizeof(int)), new_buffer(count * sizeof(int))};
      Event last = fill(own, buffers[0], t, {}, count);
      add.set(1, 1);
      for (int round = 0; round < rounds; ++round) {
        Event added;
        Event copied;
        add.set(0, buffers[round % 2]);
        check(clEnqueueNDRangeKernel(own, add, 1, nullptr, &count, nullptr, 1, last.address(), added.address()));
        check(clEnqueueCopyBuffer(own, buffers[round % 2], buffers[1 - round % 2], 0, 0, count * sizeof(int), 1,
                                  added.address(), copied.address()));
        last = std::move(copied);
        if (round % (t + 1) == 0) check(clWaitForEvents(1, last.address()));
      }
      std::vector<int> seen(count);
      check(clEnqueueReadBuffer(own, buffers[rounds % 2], CL_TRUE, 0, count * sizeof(int), seen.data(), 1,
                                last.address(), nullptr));
      EXPECT_TRUE(seen == std::vector(count, t + rounds)) << t;
    });
  }
}

TEST(Workers, NumberOneUnderAMaskOfOneProcessor) {
  if (!in_child() && !is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD({"WEFT_THREADS", ""});
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
  EXPECT_TRUE(adds_up(Kernel(add_source)));
}

TEST(Heap, StaysFlatOverManyLaunchesEventsAndBuffers) {
  const Kernel add(add_source);
  constexpr ssize_t rounds = 20'000;
  const auto growth = [&] {
    const size_t before = mallinfo2().uordblks;
    for (int round = 0; round < rounds; ++round) {
      const Memory buffer = new_buffer(64 * sizeof(int));
      Event event;
      add.set(0, buffer);
      add.set(1, round);
      check(add.enqueue({{64}}, event.address()));
      if (round % 16 == 0) check(clFinish(queue()));
    }
    check(clFinish(queue()));
    return static_cast<ssize_t>(mallinfo2().uordblks - before);
  };
  // Compiling takes memory at first, but a leak would take some on every attempt.
  ssize_t latest = growth();
  for (int attempt = 0; attempt < 10 && latest >= rounds; ++attempt) latest = growth();
  EXPECT_LT(latest, rounds);
}

TEST(Exit, WithWorkInFlightIsCleanAndSilent) {
  if (!in_child()) {
    const Outcome child = rerun({{"WEFT_LOG", ""}});
    EXPECT_EQ(child.status, 0) << child;
    EXPECT_EQ(child.errors, "");
    return;
  }
  const Kernel add(add_source);
  const Buffer<int> values(many);
  add.set(0, values);
  add.set(1, 1);
  for (int i = 0; i < 1000; ++i) check(add.enqueue({{many}}));
  std::exit(0);
}

}  // namespace
}  // namespace weft::test
