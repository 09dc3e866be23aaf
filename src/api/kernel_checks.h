// Checks kernels' arguments and ranges, for queues and command buffers alike.
#pragma once

#include "api/call.h"
#include "runtime/command.h"

namespace weft::api {

void set_argument(Arguments& arguments, cl_uint index, size_t size, const void* value);
void set_pointer_argument(Arguments& arguments, cl_uint index, const void* pointer);

/// Every shared allocation is within reach of a kernel. The information only determines its DataAccess list.
void set_execution_info(Arguments& arguments, cl_kernel_exec_info name, size_t size, const void* value);

/// A range as the API gives it.
struct RangeRequest {
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
};

/// The kernel's code for the queue's device.
DeviceKernel& checked_code(const Queue& queue, const Arguments& arguments);

/// With the local size chosen if the request has none. It may have no work-items.
compiler::NDRange checked_range(const Device& device, const DeviceKernel& kernel, const RangeRequest& request);

/// A launch; or a marker if there are no work-items.
Command checked_launch(const Queue& queue, const Arguments& arguments, const RangeRequest& request);

}  // namespace weft::api
