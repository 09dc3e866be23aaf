// What all enqueueing entry points share.
#pragma once

#include "api/call.h"
#include "runtime/queue.h"

namespace weft::api {

/// The last three parameters of an enqueueing call.
struct Events {
  cl_uint wait_count = 0;
  const cl_event* waits = nullptr;
  cl_event* event = nullptr;
};

/// Checks the queue and the wait list.
Submission checked_submission(const Queue& queue, cl_command_type type, const Events& events, cl_bool blocking);

inline void submit(Queue& queue, Command&& command, const Submission& how, cl_event* event) {
  if (const Ref<Event> made = queue.submit(std::move(command), how)) *event = publish(made);
}

inline void submit(Queue& queue, cl_command_type type, Command&& command, const Events& events,
                   cl_bool blocking = CL_FALSE) {
  submit(queue, std::move(command), checked_submission(queue, type, events, blocking), events.event);
}

inline void require_host_queue(const Queue& queue) {
  require(!queue.on_device(), CL_INVALID_COMMAND_QUEUE, "the host cannot use an on-device queue");
}

/// An entry point that enqueues the command that `make(queue)` returns.
template <class Make>
cl_int api_enqueue(cl_command_queue handle, cl_command_type type, cl_bool blocking, const Events& events, Make make,
                   const char* function = __builtin_FUNCTION()) noexcept {
  return api_call(handle, [&](Queue& queue) { submit(queue, type, make(queue), events, blocking); }, function);
}

}  // namespace weft::api
