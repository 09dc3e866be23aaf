// Short forms of the calls that the API's tests repeat.
#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "abi/opencl.h"
#include "support/opencl.h"
#include "support/process.h"

namespace weft::test {

using Event = Owned<cl_event>;
using Queue = Owned<cl_command_queue>;
using Memory = Owned<cl_mem>;
using Bytes = std::vector<unsigned char>;

inline constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// The last three arguments of an enqueueing call that uses no events.
#define NO_EVENTS 0, nullptr, nullptr

inline Queue new_queue(cl_command_queue_properties flags = 0) {
  return create(clCreateCommandQueue, context(), device(), flags);
}

inline Owned<cl_context> new_context() {
  cl_device_id id = device();
  return create(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
}

inline Event new_gate() { return create(clCreateUserEvent, context()); }

inline Memory new_buffer(size_t size, cl_mem_flags flags = 0, void* pointer = nullptr) {
  return create(clCreateBuffer, context(), flags, size, pointer);
}

inline Memory new_sub_buffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags = 0) {
  const cl_buffer_region region{origin, size};
  return create(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

inline cl_int status_of(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

/// The error code of a clCreate* call that should fail.
template <class Create, class... Arguments>
cl_int refusal(Create function, Arguments&&... arguments) {
  cl_int code = CL_SUCCESS;
  EXPECT_EQ(function(std::forward<Arguments>(arguments)..., &code), nullptr);
  return code;
}

/// Fills `count` integers from the start, after the given events.
inline Event fill(cl_command_queue on, cl_mem buffer, int value, const std::vector<cl_event>& waits = {},
                  size_t count = 1) {
  Event event;
  check(clEnqueueFillBuffer(on, buffer, &value, sizeof value, 0, count * sizeof value, waits.size(),
                            waits.empty() ? nullptr : waits.data(), event.address()));
  return event;
}

inline void hold_back(cl_command_queue on, cl_event gate) {
  check(clEnqueueBarrierWithWaitList(on, 1, &gate, nullptr));
}

inline Bytes read_bytes(cl_mem buffer, cl_command_queue on = queue()) {
  Bytes bytes(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE));
  check(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, bytes.size(), bytes.data(), NO_EVENTS));
  return bytes;
}

/// Bytes with no short period.
inline Bytes varied_bytes(size_t size, unsigned seed = 1) {
  Bytes bytes(size);
  unsigned char* next = bytes.data();
  for (size_t i = 0; i < size; ++i) next[i] = (seed = seed * 1664525 + 1013904223) >> 24;
  return bytes;
}

template <class Function>
Function* extension_function(const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(platform(), name);
  if (address == nullptr) throw std::runtime_error(std::string("the platform has no ") + name);
  return reinterpret_cast<Function*>(address);
}

#define EXTENSION(name) extension_function<decltype(::name)>(#name)
#define REVISED(name) extension_function<decltype(khr::name)>(#name)

inline bool has_svm(cl_device_svm_capabilities wanted = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) {
  return (device_info<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & wanted) == wanted;
}

/// This machine's: one of another rank shares no memory with the process.
inline bool is_cpu() { return device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU && has_svm(); }

/// Whether a new buffer of `size` bytes can be filled and read back through a new queue.
inline bool fills_a_buffer(cl_context own, size_t size) {
  const Queue on = create(clCreateCommandQueue, own, device(), 0);
  const Memory buffer = create(clCreateBuffer, own, 0, size, nullptr);
  fill(on, buffer, 0x03030303, {}, size / sizeof(int));
  return read_bytes(buffer, on) == Bytes(size, 3);
}

/// Polls `condition`, which a callback makes true. False after a timeout.
template <class Condition>
bool wait_until(Condition condition) {
  for (int attempt = 0; attempt < 60'000 && !condition(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

/// Runs the rest of the test in a child with these settings, and expects it to pass.
#define CONTINUE_IN_CHILD(...)                  \
  if (!in_child()) {                            \
    const Outcome child = rerun({__VA_ARGS__}); \
    EXPECT_EQ(child.status, 0) << child;        \
    return;                                     \
  }

inline constexpr const char* add_source = "kernel void add(global int* a, int b) { a[get_global_id(0)] += b; }";

}  // namespace weft::test
