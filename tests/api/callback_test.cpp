// Callbacks that block, and calls that must not wait for unrelated work.
#include <unistd.h>

#include <future>
#include <latch>
#include <mutex>
#include <thread>

#include "calls.h"

namespace weft::test {
namespace {

/// The state of a callback that locks a mutex of the application.
struct LockingCallback {
  static void run(void* user_data) {
    auto& self = *static_cast<LockingCallback*>(user_data);
    std::promise<void> has_run = std::move(self.has_run);
    {
      const std::lock_guard lock(self.mutex);
    }
    has_run.set_value();
  }

  /// Calls `body` with the mutex locked, and then waits for the callback.
  void call_with_lock(const std::function<void()>& body) {
    const std::future<void> result = has_run.get_future();
    {
      const std::lock_guard lock(mutex);
      body();
    }
    EXPECT_EQ(result.wait_for(std::chrono::seconds(60)), std::future_status::ready);
  }

  std::mutex mutex;
  std::promise<void> has_run;
};

void lock_in_event_callback(cl_event /*event*/, cl_int /*status*/, void* user_data) { LockingCallback::run(user_data); }

Event enqueue_marker_event() {
  Event event;
  check(clEnqueueMarker(queue(), event.address()));
  return event;
}

TEST(Callback, OfACompleteEventMayLockTheCallersMutex) {
  Event event = enqueue_marker_event();
  check(clWaitForEvents(1, event.address()));
  LockingCallback callback;
  callback.call_with_lock([&] { check(clSetEventCallback(event, CL_COMPLETE, lock_in_event_callback, &callback)); });
}

TEST(Callback, MayLockAMutexThatIsHeldAcrossWaits) {
  for (const cl_int status : {CL_RUNNING, CL_COMPLETE}) {
    const Buffer<int> values(1 << 20);
    const Event gate = new_gate();
    Event event = fill(queue(), values, 1, {gate}, values.size());
    LockingCallback callback;
    check(clSetEventCallback(event, status, lock_in_event_callback, &callback));
    callback.call_with_lock([&] {
      check(clSetUserEventStatus(gate, CL_COMPLETE));
      check(clWaitForEvents(1, event.address()));
      fill(queue(), values, 2, {}, values.size());
      check(clFinish(queue()));
    });
  }
}

TEST(Callback, ManyMayWaitForEachOther) {
  constexpr int callback_count = 12;
  using Latch = std::shared_ptr<std::latch>;
  const Latch latch = std::make_shared<std::latch>(callback_count + 1);
  const auto arrive = [](cl_event, cl_int, void* user_data) {
    (*std::unique_ptr<Latch>(static_cast<Latch*>(user_data)))->arrive_and_wait();
  };
  const Event gate = new_gate();
  for (int index = 0; index < callback_count; ++index)
    check(clSetEventCallback(gate, CL_COMPLETE, arrive, new Latch(latch)));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  latch->arrive_and_wait();
  EXPECT_TRUE(latch->try_wait());
}

TEST(Callback, ForDestructionOrAnErrorMayLockTheCallersMutex) {
  LockingCallback memory_callback, context_callback, error_callback;
  cl_device_id id = device();
  const auto on_error = [](const char*, const void*, size_t, void* user_data) { LockingCallback::run(user_data); };
  auto own_context = create(clCreateContext, nullptr, 1, &id, on_error, &error_callback);
  error_callback.call_with_lock(
      [&] { EXPECT_EQ(refusal(clCreateBuffer, own_context, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE); });

  Memory buffer = create(clCreateBuffer, own_context, 0, 4, nullptr);
  check(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void* user_data) { LockingCallback::run(user_data); }, &memory_callback));
  memory_callback.call_with_lock([&] {
    cl_mem released = buffer;
    buffer = {};
    EXPECT_NE(new_buffer(4).get(), released) << "the handle is not reused before its callback has returned";
  });

  check(clSetContextDestructorCallback(
      own_context, [](cl_context, void* user_data) { LockingCallback::run(user_data); }, &context_callback));
  context_callback.call_with_lock([&] { own_context = {}; });
}

bool receives_callback() {
  LockingCallback callback;
  callback.call_with_lock(
      [&] { check(clSetEventCallback(enqueue_marker_event(), CL_COMPLETE, lock_in_event_callback, &callback)); });
  return !testing::Test::HasFailure();
}

TEST(Fork, ChildReceivesCallbacks) {
  if (!is_cpu()) GTEST_SKIP();
  ASSERT_TRUE(receives_callback());
  check(clFinish(queue()));
  EXPECT_TRUE(holds_in_fork(receives_callback));
}

TEST(Exit, RunsTheCallbacksThatAreDue) {
  CONTINUE_IN_CHILD();
  Event event = enqueue_marker_event();
  check(clWaitForEvents(1, event.address()));
  check(clSetEventCallback(event, CL_COMPLETE, [](cl_event, cl_int, void*) { _exit(0); }, nullptr));
  std::exit(2);
}

TEST(Usm, BlockingFreeDoesNotWaitForUnrelatedCommands) {
  if (!has_extension("cl_intel_unified_shared_memory")) GTEST_SKIP();
  void* freed = EXTENSION(clSharedMemAllocINTEL)(context(), nullptr, nullptr, 64, 0, nullptr);
  void* retained = EXTENSION(clSharedMemAllocINTEL)(context(), nullptr, nullptr, 64, 0, nullptr);
  const Event gate = new_gate();
  hold_back(queue(), gate);
  const Kernel add(add_source);
  check(EXTENSION(clSetKernelArgMemPointerINTEL)(add, 0, retained));
  add.set(1, 1);
  check(add.enqueue({{1}}));
  EXPECT_EQ(EXTENSION(clMemBlockingFreeINTEL)(context(), freed), CL_SUCCESS);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(EXTENSION(clMemBlockingFreeINTEL)(context(), retained), CL_SUCCESS);
}

TEST(Usm, BlockingFreeWaitsForAKernelWithIndirectAccess) {
  if (!has_extension("cl_intel_unified_shared_memory")) GTEST_SKIP();
  auto* shared = static_cast<int*>(EXTENSION(clSharedMemAllocINTEL)(context(), nullptr, nullptr, 4, 0, nullptr));
  *shared = 42;
  const Buffer<int*> pointers{shared};
  const Buffer<int> result{0};
  const Kernel load(
      "kernel void load(global ulong* pointers, global int* result) { *result = *(global int*)*pointers; }");
  const cl_bool enabled = CL_TRUE;
  check(clSetKernelExecInfo(load, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, sizeof enabled, &enabled));
  load.set(0, pointers);
  load.set(1, result);
  const Event gate = new_gate();
  hold_back(queue(), gate);
  check(load.enqueue({{1}}));
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  check(EXTENSION(clMemBlockingFreeINTEL)(context(), shared));
  EXPECT_EQ(status_of(gate), CL_COMPLETE);
  EXPECT_EQ(result.read(), std::vector{42});
}

TEST(Enqueue, OfAPrintingKernelReturnsWhileStandardOutputIsLocked) {
  const Kernel print(R"(kernel void print(int precision) { printf("%.*s", precision, "x"); })", "-w");
  for (int round = 0; round < 20; ++round) print.run({{1}}, 0);
  flockfile(stdout);
  std::future<cl_int> code = std::async(std::launch::async, [&] { return print.enqueue({{1}}); });
  const bool has_returned = code.wait_for(std::chrono::seconds(60)) == std::future_status::ready;
  funlockfile(stdout);
  EXPECT_TRUE(has_returned);
  EXPECT_EQ(code.get(), CL_SUCCESS);
  check(clFinish(queue()));
}

}  // namespace
}  // namespace weft::test
