// Command-queues, markers and barriers.
#include "api/answer.h"
#include "api/enqueue.h"
#include "runtime/capabilities.h"

namespace weft::api {
namespace {

constexpr cl_command_queue_properties host_flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

Device& checked_device(const Context& context, cl_device_id handle) {
  Device& device = checked(handle);
  require(context.covers(device), CL_INVALID_DEVICE, "the device is not in the context");
  return device;
}

QueueDescription checked_description(const Device& device, const cl_queue_properties* list) {
  QueueDescription description;
  std::optional<cl_queue_properties> size;
  description.properties = read_properties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
    if (name == CL_QUEUE_PROPERTIES) description.flags = value;
    if (name == CL_QUEUE_SIZE) size = value;
    return name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE;
  });
  const cl_command_queue_properties flags = description.flags;
  require((flags & ~(host_flags | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)) == 0, CL_INVALID_VALUE,
          "CL_QUEUE_PROPERTIES has unknown bits");
  if ((flags & CL_QUEUE_ON_DEVICE) == 0) {
    require((flags & CL_QUEUE_ON_DEVICE_DEFAULT) == 0 && !size, CL_INVALID_VALUE,
            "CL_QUEUE_ON_DEVICE_DEFAULT and CL_QUEUE_SIZE need CL_QUEUE_ON_DEVICE");
    return description;
  }
  require((flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0, CL_INVALID_VALUE,
          "an on-device queue must be out of order");
  require(device.traits().pipes_and_enqueue, CL_INVALID_QUEUE_PROPERTIES, "the device has no on-device queues");
  require(size.value_or(0) <= limits::device_queue_bytes, CL_INVALID_VALUE,
          "CL_QUEUE_SIZE is above the device's limit");
  description.size = size.value_or(limits::device_queue_preferred_bytes);
  return description;
}

void check_events(const Context& context, std::span<const cl_event> events, cl_int error) {
  for (cl_event handle : events) checked_in(context, handle, error);
}

}  // namespace

Submission checked_submission(const Queue& queue, cl_command_type type, const Events& events, cl_bool blocking) {
  require_host_queue(queue);
  const std::span waits = checked_list(events.wait_count, events.waits, "event_wait_list", CL_INVALID_EVENT_WAIT_LIST);
  check_events(queue.context(), waits, CL_INVALID_EVENT_WAIT_LIST);
  return {type, waits, blocking != CL_FALSE, events.event != nullptr};
}

}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_command_queue clCreateCommandQueueWithProperties(cl_context handle, cl_device_id device_handle,
                                                    const cl_queue_properties* properties, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    Device& device = checked_device(context, device_handle);
    QueueDescription description = checked_description(device, properties);
    const bool is_default = (description.flags & CL_QUEUE_ON_DEVICE_DEFAULT) != 0;
    if (Ref<Queue> existing = is_default ? context.default_device_queue(device) : Ref<Queue>()) return existing;
    Ref<Queue> queue = make<Queue>(context, device, std::move(description));
    if (is_default) context.set_default_device_queue(*queue);
    return queue;
  });
}

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id device_handle, cl_command_queue_properties flags,
                                      cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    Device& device = checked_device(context, device_handle);
    require((flags & ~host_flags) == 0, CL_INVALID_VALUE, "properties has bits that this call does not take");
    return make<Queue>(context, device, QueueDescription{.flags = flags});
  });
}

cl_int clSetDefaultDeviceCommandQueue(cl_context handle, cl_device_id device_handle, cl_command_queue queue_handle) {
  return api_call(handle, [&](Context& context) {
    const Device& device = checked_device(context, device_handle);
    require(device.traits().pipes_and_enqueue, CL_INVALID_OPERATION, "the device has no on-device queues");
    Queue& queue = checked(queue_handle);
    require(queue.on_device() && &queue.device() == &device && &queue.context() == &context, CL_INVALID_COMMAND_QUEUE,
            "command_queue is not an on-device queue of this context and device");
    context.set_default_device_queue(queue);
  });
}

cl_int clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                                 cl_command_queue_properties* old_flags) {
  return api_call(handle, [&](Queue& queue) {
    require((flags & ~host_flags) == 0, CL_INVALID_VALUE, "properties has unknown bits");
    require_host_queue(queue);
    const cl_command_queue_properties old = queue.flags();
    queue.change_flags(enable != CL_FALSE ? old | flags : old & ~flags);
    give(old_flags, old);
  });
}

cl_int clRetainCommandQueue(cl_command_queue handle) { return api_retain(handle); }

cl_int clReleaseCommandQueue(cl_command_queue handle) {
  return api_call(handle, [](Queue& queue) {
    queue.flush();
    release(queue);
  });
}

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t capacity, void* value,
                             size_t* size) {
  return api_call(handle, [&](Queue& queue) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_QUEUE_CONTEXT: return answer.handle(&queue.context());
      case CL_QUEUE_DEVICE: return answer.handle(&queue.device());
      case CL_QUEUE_REFERENCE_COUNT: return answer.as<cl_uint>(queue.application_references());
      case CL_QUEUE_PROPERTIES: return answer.as<cl_command_queue_properties>(queue.flags());
      case CL_QUEUE_PROPERTIES_ARRAY: return answer.list(queue.description().properties);
      case CL_QUEUE_DEVICE_DEFAULT: return answer.handle(queue.context().default_device_queue(queue.device()).get());
      case CL_QUEUE_SIZE:
        require(queue.on_device(), CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size");
        return answer.as<cl_uint>(queue.description().size);
      default: unknown_query(name);
    }
  });
}

cl_int clFlush(cl_command_queue handle) {
  return api_call(handle, [](Queue& queue) {
    require_host_queue(queue);
    queue.flush();
  });
}

cl_int clFinish(cl_command_queue handle) {
  return api_call(handle, [](Queue& queue) {
    require_host_queue(queue);
    queue.finish();
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue handle, cl_uint wait_count, const cl_event* waits,
                                   cl_event* event) {
  return api_call(handle,
                  [&](Queue& queue) { submit(queue, CL_COMMAND_MARKER, Marker{}, {wait_count, waits, event}); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue handle, cl_uint wait_count, const cl_event* waits,
                                    cl_event* event) {
  return api_call(handle,
                  [&](Queue& queue) { submit(queue, CL_COMMAND_BARRIER, Marker{}, {wait_count, waits, event}); });
}

cl_int clEnqueueMarker(cl_command_queue handle, cl_event* event) {
  return api_call(handle, [&](Queue& queue) {
    require_not_null(event, "event");
    submit(queue, CL_COMMAND_MARKER, Marker{}, {.event = event});
  });
}

cl_int clEnqueueBarrier(cl_command_queue handle) {
  return api_call(handle, [&](Queue& queue) { submit(queue, CL_COMMAND_BARRIER, Marker{}, {}); });
}

cl_int clEnqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event* events) {
  return api_call(handle, [&](Queue& queue) {
    check_events(queue.context(), checked_filled_list(count, events, "event_list"), CL_INVALID_EVENT);
    submit(queue, CL_COMMAND_BARRIER, Marker{}, {count, events});
  });
}
