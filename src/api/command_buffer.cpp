// cl_khr_command_buffer, apart from launches.
#include "api/answer.h"
#include "api/enqueue.h"
#include "api/record.h"
#include "api/transfers.h"

namespace weft::api {
namespace {

Queue& checked_queue(cl_command_queue handle) {
  Queue& queue = checked(handle);
  require(!queue.on_device(), CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, "a command buffer cannot use an on-device queue");
  return queue;
}

template <class Make>
cl_int api_record(const RecordingCall& call, Make make, const char* function = __builtin_FUNCTION()) {
  const auto body = [&](CommandBuffer& buffer) {
    check_recording_call(buffer, call);
    read_properties(call.properties, CL_INVALID_VALUE, [](auto, auto) { return false; });
    require(call.mutable_handle == nullptr, CL_INVALID_VALUE, "only a kernel's launch has a mutable_handle");
    give(call.point, buffer.record(make(buffer.queue())));
  };
  return api_call(call.buffer, body, function);
}

}  // namespace

void check_recording_call(const CommandBuffer& buffer, const RecordingCall& call) {
  require(call.queue == nullptr, CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
  for (const cl_sync_point_khr point :
       checked_list(call.wait_count, call.waits, "sync_point_wait_list", CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)) {
    require(point < buffer.size(), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, point,
            " is not a sync point of this command buffer");
  }
}

}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue* queues,
                                               const cl_command_buffer_properties_khr* properties, cl_int* error) {
  cl_command_buffer_khr result = nullptr;
  give(error, api_call([&] {
         require(count == 1 && queues != nullptr, CL_INVALID_VALUE, "a command buffer takes exactly one queue");
         Queue& queue = checked_queue(queues[0]);
         CommandBuffer::Description description;
         description.properties = read_properties(properties, CL_INVALID_VALUE, [&](auto name, auto value) {
           if (name == CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR)
             return valid_asserts(description.asserts = value);
           description.flags = value;
           return name == CL_COMMAND_BUFFER_FLAGS_KHR &&
                  (value & ~(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR)) == 0;
         });
         result = publish(make<CommandBuffer>(queue, std::move(description)));
       }));
  return result;
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr handle) { return api_retain(handle); }
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr handle) { return api_release(handle); }

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr handle) {
  return api_call(handle, [](CommandBuffer& buffer) { buffer.finalise(); });
}

cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue* queues, cl_command_buffer_khr handle,
                                 cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_call(handle, [&](CommandBuffer& buffer) {
    require(checked_list(count, queues, "queues").size() <= 1, CL_INVALID_VALUE, "the command buffer has one queue");
    Queue& queue = count == 0 ? buffer.queue() : checked_queue(queues[0]);
    require(&queue.context() == &buffer.context(), CL_INVALID_CONTEXT, "the queue belongs to another context");
    require(&queue.device() == &buffer.queue().device(), CL_INVALID_DEVICE, "the queue is on another device");
    submit(queue, CL_COMMAND_COMMAND_BUFFER_KHR, buffer.replay(), {wait_count, waits, event});
  });
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr handle, cl_command_buffer_info_khr name, size_t capacity,
                                 void* value, size_t* size) {
  return api_call(handle, [&](CommandBuffer& buffer) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_COMMAND_BUFFER_QUEUES_KHR: return answer.handle(&buffer.queue());
      case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return answer.as<cl_uint>(1);
      case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return answer.as<cl_uint>(buffer.application_references());
      case CL_COMMAND_BUFFER_STATE_KHR: return answer.as<cl_command_buffer_state_khr>(buffer.state());
      case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return answer.list(buffer.description().properties);
      case CL_COMMAND_BUFFER_CONTEXT_KHR: return answer.handle(&buffer.context());
      default: unknown_query(name);
    }
  });
}

cl_int khr::clCommandBarrierWithWaitListKHR(WEFT_RECORD_INTO, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [](Queue&) { return Marker{}; });
}

cl_int khr::clCommandCopyBufferKHR(WEFT_RECORD_INTO, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                                   size_t size, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL,
                    [&](Queue& queue) { return copy_buffer(queue.context(), from, to, from_offset, to_offset, size); });
}

cl_int khr::clCommandCopyBufferRectKHR(WEFT_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin,
                                       const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                                       size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                                       WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [&](Queue& queue) {
    return copy_rectangle(queue.context(), from, to, {from_origin, from_row_pitch, from_slice_pitch},
                          {to_origin, to_row_pitch, to_slice_pitch}, region);
  });
}

cl_int khr::clCommandCopyBufferToImageKHR(WEFT_RECORD_INTO, cl_mem buffer, cl_mem image, size_t offset,
                                          const size_t* origin, const size_t* region, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [&](Queue& queue) {
    return copy_buffer_to_image(queue.context(), buffer, image, offset, origin, region);
  });
}

cl_int khr::clCommandCopyImageKHR(WEFT_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin,
                                  const size_t* to_origin, const size_t* region, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [&](Queue& queue) {
    return copy_image(queue.context(), from, to, from_origin, to_origin, region);
  });
}

cl_int khr::clCommandCopyImageToBufferKHR(WEFT_RECORD_INTO, cl_mem image, cl_mem buffer, const size_t* origin,
                                          const size_t* region, size_t offset, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [&](Queue& queue) {
    return copy_image_to_buffer(queue.context(), image, buffer, origin, region, offset);
  });
}

cl_int khr::clCommandFillBufferKHR(WEFT_RECORD_INTO, cl_mem buffer, const void* pattern, size_t pattern_size,
                                   size_t offset, size_t size, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [&](Queue& queue) {
    return fill_buffer(queue.context(), buffer, pattern, pattern_size, offset, size);
  });
}

cl_int khr::clCommandFillImageKHR(WEFT_RECORD_INTO, cl_mem image, const void* colour, const size_t* origin,
                                  const size_t* region, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL,
                    [&](Queue& queue) { return fill_image(queue.context(), image, colour, origin, region); });
}

cl_int khr::clCommandSVMMemcpyKHR(WEFT_RECORD_INTO, void* to, const void* from, size_t size, WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL, [&](Queue& queue) { return copy_pointers(queue.device(), to, from, size); });
}

cl_int khr::clCommandSVMMemFillKHR(WEFT_RECORD_INTO, void* to, const void* pattern, size_t pattern_size, size_t size,
                                   WEFT_RECORD_AFTER) {
  return api_record(WEFT_RECORDING_CALL,
                    [&](Queue& queue) { return fill_pointer(queue.device(), to, pattern, pattern_size, size); });
}
