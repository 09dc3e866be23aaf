// Reading, writing, copying and filling buffers and images.
#include "api/enqueue.h"
#include "api/transfers.h"

using namespace weft;
using namespace weft::api;

cl_int clEnqueueReadBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* pointer, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_READ_BUFFER, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    Area source = buffer_range(queue.context(), buffer, offset, size);
    return read_into(std::move(source), host_place(pointer));
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void* pointer, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_WRITE_BUFFER, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    Area target = buffer_range(queue.context(), buffer, offset, size);
    return write_from(host_place(pointer), std::move(target));
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue handle, cl_mem buffer, cl_bool blocking, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void* pointer, cl_uint wait_count,
                               const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_READ_BUFFER_RECT, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    Area source = buffer_rectangle(queue.context(), buffer, {origin, row_pitch, slice_pitch}, region);
    return read_into(std::move(source),
                     host_rectangle(pointer, {host_origin, host_row_pitch, host_slice_pitch}, region));
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue handle, cl_mem buffer, cl_bool blocking, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* pointer, cl_uint wait_count,
                                const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_WRITE_BUFFER_RECT, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    Area target = buffer_rectangle(queue.context(), buffer, {origin, row_pitch, slice_pitch}, region);
    return write_from(host_rectangle(pointer, {host_origin, host_row_pitch, host_slice_pitch}, region),
                      std::move(target));
  });
}

cl_int clEnqueueReadImage(cl_command_queue handle, cl_mem image, cl_bool blocking, const size_t* origin,
                          const size_t* region, size_t row_pitch, size_t slice_pitch, void* pointer, cl_uint wait_count,
                          const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_READ_IMAGE, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    const Area source = image_area(queue.context(), image, origin, region);
    return read_into(source, host_image(pointer, source, row_pitch, slice_pitch));
  });
}

cl_int clEnqueueWriteImage(cl_command_queue handle, cl_mem image, cl_bool blocking, const size_t* origin,
                           const size_t* region, size_t row_pitch, size_t slice_pitch, const void* pointer,
                           cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_WRITE_IMAGE, blocking, {wait_count, waits, event}, [&](Queue& queue) {
    const Area target = image_area(queue.context(), image, origin, region);
    return write_from(host_image(pointer, target, row_pitch, slice_pitch), target);
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue handle, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_COPY_BUFFER, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return copy_buffer(queue.context(), from, to, from_offset, to_offset, size);
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue handle, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, cl_uint wait_count,
                               const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return copy_rectangle(queue.context(), from, to, {from_origin, from_row_pitch, from_slice_pitch},
                          {to_origin, to_row_pitch, to_slice_pitch}, region);
  });
}

cl_int clEnqueueCopyImage(cl_command_queue handle, cl_mem from, cl_mem to, const size_t* from_origin,
                          const size_t* to_origin, const size_t* region, cl_uint wait_count, const cl_event* waits,
                          cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_COPY_IMAGE, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return copy_image(queue.context(), from, to, from_origin, to_origin, region);
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue handle, cl_mem image, cl_mem buffer, const size_t* origin,
                                  const size_t* region, size_t offset, cl_uint wait_count, const cl_event* waits,
                                  cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return copy_image_to_buffer(queue.context(), image, buffer, origin, region, offset);
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue handle, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t* origin, const size_t* region, cl_uint wait_count, const cl_event* waits,
                                  cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return copy_buffer_to_image(queue.context(), buffer, image, offset, origin, region);
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue handle, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_FILL_BUFFER, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    return fill_buffer(queue.context(), buffer, pattern, pattern_size, offset, size);
  });
}

cl_int clEnqueueFillImage(cl_command_queue handle, cl_mem image, const void* colour, const size_t* origin,
                          const size_t* region, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_FILL_IMAGE, CL_FALSE, {wait_count, waits, event},
                     [&](Queue& queue) { return fill_image(queue.context(), image, colour, origin, region); });
}
