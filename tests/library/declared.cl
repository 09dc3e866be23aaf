// Clang's declarations of the built-ins, but for the extensions that Weft does not have.
#include <opencl-c-base.h>

#undef cl_amd_media_ops
#undef cl_amd_media_ops2
#undef cl_intel_device_side_avc_motion_estimation
#undef cl_intel_bfloat16_conversions
#undef cl_intel_subgroup_buffer_prefetch
#undef cl_intel_subgroup_local_block_io
#undef cl_intel_subgroups_char
#undef cl_intel_subgroups_long
#undef cl_intel_subgroups_short
#undef cl_khr_gl_msaa_sharing
#undef cl_khr_kernel_clock
#undef cl_khr_mipmap_image
#undef cl_khr_mipmap_image_writes
#undef __opencl_c_kernel_clock_scope_device
#undef __opencl_c_kernel_clock_scope_sub_group
#undef __opencl_c_kernel_clock_scope_work_group
#undef __opencl_c_ext_image_raw10_raw12

#include <opencl-c.h>
