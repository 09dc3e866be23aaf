// Queues, events and callbacks.
#include <future>
#include <thread>

#include "calls.h"

namespace weft::test {
namespace {

/// The status that a callback gets.
class Watch {
 public:
  explicit Watch(cl_event event, cl_int status = CL_COMPLETE) {
    check(clSetEventCallback(event, status, report, new std::shared_ptr(promise_)));
  }
  cl_int status() { return promise_->get_future().get(); }

 private:
  using Promise = std::shared_ptr<std::promise<cl_int>>;

  static void report(cl_event /*event*/, cl_int status, void* promise) {
    (*std::unique_ptr<Promise>(static_cast<Promise*>(promise)))->set_value(status);
  }

  Promise promise_ = std::make_shared<std::promise<cl_int>>();
};

TEST(InOrderQueue, LaterCommandWaitsBehindAHeldOne) {
  const Buffer<int> value{0};
  const Event gate = new_gate();
  const Event first = fill(queue(), value, 1, {gate});
  const Event second = fill(queue(), value, 2);
  EXPECT_GT(status_of(second), CL_RUNNING);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(value.read(), std::vector{2});
  EXPECT_EQ(status_of(first), CL_COMPLETE);
}

TEST(OutOfOrderQueue, LaterCommandOvertakesAHeldOneButAMarkerDoesNot) {
  const Queue loose = new_queue(out_of_order);
  const Buffer<int> value{0};
  const Event gate = new_gate();
  const Event held = fill(loose, value, 1, {gate});
  Event marker;
  check(clEnqueueMarker(loose, marker.address()));
  Event free = fill(loose, value, 2);
  check(clWaitForEvents(1, free.address()));
  EXPECT_GT(status_of(marker), CL_RUNNING);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clWaitForEvents(1, marker.address()));
  EXPECT_EQ(status_of(held), CL_COMPLETE);
  EXPECT_EQ(value.read(), std::vector{1});
}

TEST(OutOfOrderQueue, BarrierHoldsEveryLaterCommand) {
  const Queue loose = new_queue(out_of_order);
  const Buffer<int> value{0};
  const Event gate = new_gate();
  fill(loose, value, 1, {gate});
  check(clEnqueueBarrier(loose));
  const Event after = fill(loose, value, 2);
  EXPECT_GT(status_of(after), CL_RUNNING);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(loose));
  EXPECT_EQ(value.read(), std::vector{2});
}

TEST(Queue, ReleasedWithWorkInFlightStillDoesIt) {
  const Buffer<int> value{0};
  const Event gate = new_gate();
  Event done = fill(new_queue(), value, 5, {gate});
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clWaitForEvents(1, done.address()));
  EXPECT_EQ(value.read(), std::vector{5});
}

TEST(Queue, ChainOfAHundredThousandEventsNeedsNoDeepStack) {
  for (const cl_int outcome : {CL_COMPLETE, -42}) {
    const Queue loose = new_queue(out_of_order);
    const Event gate = new_gate();
    Event last;
    check(clEnqueueMarkerWithWaitList(loose, 1, std::vector<cl_event>{gate}.data(), last.address()));
    for (int i = 0; i < 100'000; ++i) {
      Event next;
      check(clEnqueueMarkerWithWaitList(loose, 1, last.address(), next.address()));
      last = std::move(next);
    }
    check(clSetUserEventStatus(gate, outcome));
    check(clFinish(loose));
    EXPECT_EQ(status_of(last) < 0, outcome < 0);
  }
}

TEST(Queue, SharedByThreadsLosesNoCommand) {
  const Owned<cl_program> program = build(add_source);
  const Buffer<int> sums(64);
  {
    std::vector<std::jthread> threads;
    for (int t = 1; t <= 4; ++t) {
      threads.emplace_back([&, t] {
        const Kernel add(program, "add");
        add.set(0, sums);
        add.set(1, t);
        for (int i = 0; i < 500; ++i) {
          EXPECT_EQ(add.enqueue({{64}}), CL_SUCCESS);
          if (i % 100 == t) check(clFinish(queue()));
        }
      });
    }
  }
  EXPECT_EQ(sums.read(), std::vector(64, 500 * (1 + 2 + 3 + 4)));
}

TEST(Queue, ProfilingCanBeTurnedOnForLaterCommands) {
  const Queue own = new_queue();
  const Buffer<int> value{0};
  const Event before = fill(own, value, 1);
  cl_command_queue_properties old = 1;
  check(clSetCommandQueueProperty(own, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, &old));
  EXPECT_EQ(old, 0U);
  const Event after = fill(own, value, 2);
  check(clFinish(own));
  EXPECT_GT(info<cl_ulong>(clGetEventProfilingInfo, after.get(), CL_PROFILING_COMMAND_END), 0U);
  EXPECT_EQ(clGetEventProfilingInfo(before, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST(Queue, BadWaitListsAreRefused) {
  cl_event none = nullptr;
  const auto other = new_context();
  Event foreign = create(clCreateUserEvent, other);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 0, &none, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, &none, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, foreign.address(), nullptr), CL_INVALID_CONTEXT);
}

TEST(Queue, DefaultOnDeviceQueueIsMadeOnceAndTakesNoCommands) {
  if (device_info<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) == 0) GTEST_SKIP();
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES,
                                      out_of_order | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
  {
    const Queue first = create(clCreateCommandQueueWithProperties, context(), device(), list);
    const Queue second = create(clCreateCommandQueueWithProperties, context(), device(), list);
    EXPECT_EQ(first.get(), second.get());
    EXPECT_EQ(info<cl_command_queue>(clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE_DEFAULT), first.get());
    EXPECT_EQ(clEnqueueBarrier(first), CL_INVALID_COMMAND_QUEUE);
  }
  EXPECT_EQ(info<cl_command_queue>(clGetCommandQueueInfo, queue(), CL_QUEUE_DEVICE_DEFAULT), nullptr);
}

TEST(FailedEvent, TerminatesDependentsInEveryQueueAndTheirCallbacksHearOfIt) {
  const Queue loose = new_queue(out_of_order);
  const Buffer<int> value{0};
  const Event gate = new_gate();
  const Event direct = fill(queue(), value, 1, {gate});
  Event indirect = fill(loose, value, 2, {direct});
  Watch of_gate(gate);
  Watch never_ran(direct, CL_RUNNING);
  Watch of_indirect(indirect);
  check(clSetUserEventStatus(gate, -42));
  EXPECT_EQ(of_gate.status(), -42);
  EXPECT_LT(never_ran.status(), 0);
  EXPECT_LT(of_indirect.status(), 0);
  EXPECT_LT(Watch(direct).status(), 0);
  EXPECT_EQ(clWaitForEvents(1, indirect.address()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(value.read(), std::vector{0});
}

TEST(FailedEvent, MakesABlockingCallFailAndLeavesTheQueueUsable) {
  const Buffer<int> value{3};
  Event gate = new_gate();
  check(clSetUserEventStatus(gate, -1));
  int seen = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue(), value, CL_TRUE, 0, sizeof seen, &seen, 1, gate.address(), nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(seen, 0);
  EXPECT_EQ(value.read(), std::vector{3});
}

TEST(FailedCommand, IsReportedOnceByTheNextWaitEvenWithoutAnEvent) {
  if (device_info<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) == 0) GTEST_SKIP();
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, out_of_order | CL_QUEUE_ON_DEVICE, 0};
  const Queue on_device = create(clCreateCommandQueueWithProperties, context(), device(), list);
  const Kernel failing(R"(
    kernel void failing(queue_t queue) {
      clk_event_t gate = create_user_event();
      enqueue_marker(queue, 1, &gate, NULL);
      set_user_event_status(gate, -1);
    })",
                       "-cl-std=CL2.0");
  failing.set(0, on_device);
  const Buffer<int> value{3};
  check(failing.enqueue({{1}}));
  EXPECT_THROW(value.read(), std::runtime_error);
  EXPECT_EQ(value.read(), std::vector{3});
  check(failing.enqueue({{1}}));
  EXPECT_LT(clFinish(queue()), 0);
  EXPECT_EQ(clFinish(queue()), CL_SUCCESS);
}

TEST(UserEvent, TakesOneFinalStatus) {
  const Event gate = new_gate();
  EXPECT_EQ(status_of(gate), CL_SUBMITTED);
  EXPECT_EQ(clSetUserEventStatus(gate, CL_RUNNING), CL_INVALID_VALUE);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(clSetUserEventStatus(gate, -1), CL_INVALID_OPERATION);
}

TEST(Callback, GetsTheStatusThatItAskedFor) {
  const Buffer<int> value{0};
  const Event gate = new_gate();
  const Event event = fill(queue(), value, 1, {gate});
  Watch submitted(event, CL_SUBMITTED);
  Watch running(event, CL_RUNNING);
  Watch complete(event);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(submitted.status(), CL_SUBMITTED);
  EXPECT_EQ(running.status(), CL_RUNNING);
  EXPECT_EQ(complete.status(), CL_COMPLETE);
}

struct Relay {
  int left = 50'000;
  std::promise<void> done;

  static void step(cl_event /*event*/, cl_int /*status*/, void* data) {
    Relay& relay = *static_cast<Relay*>(data);
    if (--relay.left == 0) return relay.done.set_value();
    Event next;
    check(clEnqueueMarker(queue(), next.address()));
    check(clSetEventCallback(next, CL_COMPLETE, step, data));
  }
};

TEST(Callback, MayEnqueueTheNextOfALongChain) {
  static Relay relay;
  relay = {};
  std::future<void> done = relay.done.get_future();
  Relay::step(nullptr, 0, &relay);
  done.get();
  EXPECT_EQ(relay.left, 0);
}

TEST(Profiling, TimesLieInOrderBetweenReadingsOfTheDeviceTimer) {
  const Queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Buffer<int> values(1 << 20);
  for (const size_t count : {size_t{1}, values.size()}) {
    std::vector<cl_ulong> times(1);
    cl_ulong host = 0;
    check(clGetDeviceAndHostTimer(device(), times.data(), &host));
    const Event event = fill(timed, values, 1, {}, count);
    check(clFinish(timed));
    for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name) {
      times.push_back(info<cl_ulong>(clGetEventProfilingInfo, event.get(), name));
    }
    check(clGetDeviceAndHostTimer(device(), &times.emplace_back(), &host));
    EXPECT_TRUE(std::ranges::is_sorted(times)) << testing::PrintToString(times);
  }
  cl_ulong time = 0;
  EXPECT_EQ(clGetEventProfilingInfo(fill(queue(), values, 1), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

}  // namespace
}  // namespace weft::test
