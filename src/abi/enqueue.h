// What a kernel asks of the host for device-side enqueue, through `__weft_host_call`.
// Read as C++ by the CPU device and as OpenCL C by the built-ins.
#pragma once

enum WeftRequestKind {
  WEFT_ENQUEUE_KERNEL,
  WEFT_ENQUEUE_MARKER,
  WEFT_DEFAULT_QUEUE,
  WEFT_BLOCK_WORK_GROUP_SIZE,
  WEFT_BLOCK_SUB_GROUP_SIZE,
  WEFT_BLOCK_SUB_GROUP_COUNT,
  WEFT_CREATE_USER_EVENT,
  WEFT_RETAIN_EVENT,
  WEFT_RELEASE_EVENT,
  WEFT_IS_VALID_EVENT,
  WEFT_SET_EVENT_STATUS,
  WEFT_CAPTURE_PROFILING,
};

/// Clang's ndrange_t. A local size of 0 leaves the choice to the device.
struct WeftRange {
  unsigned dimensions;
  unsigned long offset[3], global_size[3], local_size[3];
};

/// Each kind of request reads only the fields that the built-in of that name has arguments for.
struct WeftRequest {
  unsigned long queue, event;
  unsigned long block;  // The number in the name of the block's hidden kernel.
  const struct WeftRange* range;
  const void* literal;  // The block's size in an int, and then its captures.
  const unsigned long* local_sizes;
  const unsigned long* waits;
  unsigned long* result;  // Takes the new event, or the two profiling times. May be null.
  unsigned local_count, wait_count;
  int value;  // Enqueue flags, or an event's status.
};

#ifdef __cplusplus
#include <string>

namespace weft {

inline std::string block_kernel_name(unsigned long number) { return "__weft_block_" + std::to_string(number); }

}  // namespace weft
#endif
