// The OpenCL API as Weft offers it: the system's headers, and what is newer than they are.
#pragma once

#ifndef CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#endif

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_icd.h>

// OpenCL 3.1. Its other additions have the values of the extensions that they came from.
#define CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS 0x12B9
#define CL_DEVICE_SPIRV_EXTENSIONS 0x12BA
#define CL_DEVICE_SPIRV_CAPABILITIES 0x12BB

extern "C" cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue_handle, cl_kernel kernel_handle,
                                                    cl_uint dimensions, const size_t* offset, const size_t* global,
                                                    size_t* suggested);

// cl_khr_icd 2.0
#define CL_ICD2_TAG_KHR 0x4F50454E434C3331

// cl_ext_float_atomics
#define CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT 0x4231
#define CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT 0x4232
#define CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT 0x4233

// cl_khr_command_buffer 1.0.0 and cl_khr_command_buffer_mutable_dispatch 0.9.5
#define CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR 0x129A
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#define CL_COMMAND_BUFFER_CONTEXT_KHR 0x1299
#define CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR 0x12A2
#define CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B7
#define CL_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B8
#define CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR (1 << 0)

// The system's headers give these names to an obsolete revision, which this namespace hides.
namespace weft::khr {

inline constexpr cl_uint mutable_dispatch_config_type = 0;

struct MutableDispatchConfig {
  cl_mutable_command_khr command;
  cl_uint num_args;
  cl_uint num_svm_args;
  cl_uint num_exec_infos;
  cl_uint work_dim;
  const cl_mutable_dispatch_arg_khr* arg_list;
  const cl_mutable_dispatch_arg_khr* arg_svm_list;
  const cl_mutable_dispatch_exec_info_khr* exec_info_list;
  const size_t* global_work_offset;
  const size_t* global_work_size;
  const size_t* local_work_size;
};

// The parameters that every recording function begins and ends with.
#define WEFT_RECORD_INTO cl_command_buffer_khr handle, cl_command_queue queue_handle, const cl_properties *properties
#define WEFT_RECORD_AFTER \
  cl_uint wait_count, const cl_sync_point_khr *waits, cl_sync_point_khr *point, cl_mutable_command_khr *mutable_handle

cl_int clCommandBarrierWithWaitListKHR(WEFT_RECORD_INTO, WEFT_RECORD_AFTER);
cl_int clCommandCopyBufferKHR(WEFT_RECORD_INTO, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                              size_t size, WEFT_RECORD_AFTER);
cl_int clCommandCopyBufferRectKHR(WEFT_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin,
                                  const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                                  size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                                  WEFT_RECORD_AFTER);
cl_int clCommandCopyBufferToImageKHR(WEFT_RECORD_INTO, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                                     const size_t* region, WEFT_RECORD_AFTER);
cl_int clCommandCopyImageKHR(WEFT_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin,
                             const size_t* to_origin, const size_t* region, WEFT_RECORD_AFTER);
cl_int clCommandCopyImageToBufferKHR(WEFT_RECORD_INTO, cl_mem image, cl_mem buffer, const size_t* origin,
                                     const size_t* region, size_t offset, WEFT_RECORD_AFTER);
cl_int clCommandFillBufferKHR(WEFT_RECORD_INTO, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                              size_t size, WEFT_RECORD_AFTER);
cl_int clCommandFillImageKHR(WEFT_RECORD_INTO, cl_mem image, const void* colour, const size_t* origin,
                             const size_t* region, WEFT_RECORD_AFTER);
cl_int clCommandSVMMemcpyKHR(WEFT_RECORD_INTO, void* to, const void* from, size_t size, WEFT_RECORD_AFTER);
cl_int clCommandSVMMemFillKHR(WEFT_RECORD_INTO, void* to, const void* pattern, size_t pattern_size, size_t size,
                              WEFT_RECORD_AFTER);
cl_int clCommandNDRangeKernelKHR(WEFT_RECORD_INTO, cl_kernel kernel_handle, cl_uint dimensions, const size_t* offset,
                                 const size_t* global, const size_t* local, WEFT_RECORD_AFTER);
cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                                  const void** configs);

}  // namespace weft::khr
