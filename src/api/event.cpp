#include "api/answer.h"
#include "runtime/queue.h"

using namespace weft;
using namespace weft::api;

cl_event clCreateUserEvent(cl_context handle, cl_int* error) {
  return api_create(handle, error, [](Context& context) { return make<Event>(context); });
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status) {
  return api_call(handle, [&](Event& event) {
    require(event.queue() == nullptr, CL_INVALID_EVENT, "the event is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status must be CL_COMPLETE or negative");
    Queue::end_user_event(event, status);
  });
}

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
  return api_call([&] {
    const std::span events = checked_filled_list(count, handles, "event_list");
    for (cl_event handle : events) checked_in(checked(events[0]).context(), handle);
    bool failed = false;
    for (cl_event handle : events) {
      const Ref<Event> event = checked(handle);  // A callback may release it meanwhile.
      Queue::wait(*event);
      failed = failed || event->status() < 0;
    }
    require(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event in event_list ended in an error");
  });
}

cl_int clSetEventCallback(cl_event handle, cl_int status, void (*notify)(cl_event, cl_int, void*), void* user_data) {
  return api_call(handle, [&](Event& event) {
    require_not_null(notify, "pfn_notify");
    require(status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE, CL_INVALID_VALUE,
            "command_exec_callback_type must be CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
    event.add_callback({status, notify, user_data});
  });
}

cl_int clRetainEvent(cl_event handle) { return api_retain(handle); }
cl_int clReleaseEvent(cl_event handle) { return api_release(handle); }

cl_int clGetEventInfo(cl_event handle, cl_event_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Event& event) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_EVENT_COMMAND_QUEUE: return answer.handle(event.queue());
      case CL_EVENT_CONTEXT: return answer.handle(&event.context());
      case CL_EVENT_COMMAND_TYPE: return answer.as<cl_command_type>(event.type());
      case CL_EVENT_COMMAND_EXECUTION_STATUS: return answer.as<cl_int>(event.status());
      case CL_EVENT_REFERENCE_COUNT: return answer.as<cl_uint>(event.application_references());
      default: unknown_query(name);
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Event& event) {
    require(event.profiled(), CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    require(event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_PROFILING_COMMAND_QUEUED:
      case CL_PROFILING_COMMAND_SUBMIT: return answer.as<cl_ulong>(event.queued_at());
      case CL_PROFILING_COMMAND_START: return answer.as<cl_ulong>(event.time().start);
      case CL_PROFILING_COMMAND_END:
      case CL_PROFILING_COMMAND_COMPLETE: return answer.as<cl_ulong>(event.time().end);
      default: unknown_query(name);
    }
  });
}
