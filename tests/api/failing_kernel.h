#pragma once

#include "calls.h"

namespace weft::test {

inline bool has_device_queues() { return device_info<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) != 0; }

/// Adds 1 to each element of `data`. While `*should_fail` is nonzero it fails instead, through a failed child command.
inline constexpr const char* failing_kernel_source = R"(
  kernel void increment(global int* data, global const int* should_fail, queue_t queue) {
    if (!*should_fail) {
      data[get_global_id(0)] += 1;
    } else if (get_global_id(0) == 0) {
      clk_event_t user_event = create_user_event();
      enqueue_marker(queue, 1, &user_event, NULL);
      set_user_event_status(user_event, -1);
    }
  })";

inline Queue create_device_queue(cl_context queue_context, cl_device_id queue_device) {
  const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, out_of_order | CL_QUEUE_ON_DEVICE, 0};
  return create(clCreateCommandQueueWithProperties, queue_context, queue_device, properties);
}

}  // namespace weft::test
