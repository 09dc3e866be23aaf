// What all recording entry points share.
#pragma once

#include "api/call.h"
#include "runtime/command_buffer.h"

namespace weft::api {

/// The parameters of WEFT_RECORD_INTO and WEFT_RECORD_AFTER.
struct RecordingCall {
  cl_command_buffer_khr buffer;
  cl_command_queue queue;
  const cl_properties* properties;
  cl_uint wait_count;
  const cl_sync_point_khr* waits;
  cl_sync_point_khr* point;
  cl_mutable_command_khr* mutable_handle;
};

#define WEFT_RECORDING_CALL {handle, queue_handle, properties, wait_count, waits, point, mutable_handle}

/// Checks the queue and the sync points.
void check_recording_call(const CommandBuffer& buffer, const RecordingCall& call);

inline bool valid_asserts(cl_bitfield asserts) {
  return (asserts & ~CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR) == 0;
}

}  // namespace weft::api
