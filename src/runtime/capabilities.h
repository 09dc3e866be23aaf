// What Weft offers on every device: versions, extensions, features and fixed limits.
#pragma once

#include <span>
#include <vector>

#include "compiler/build.h"
#include "runtime/device.h"

namespace weft {

inline constexpr cl_version opencl_version = CL_MAKE_VERSION(3, 1, 0);

inline constexpr cl_mutable_dispatch_fields_khr mutable_dispatch_fields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_ARGUMENTS_KHR | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

namespace limits {
inline constexpr size_t image2d_size = 32768;
inline constexpr size_t image3d_size = 2048;
inline constexpr size_t image_layers = 2048;
inline constexpr size_t image_buffer_pixels = size_t{1} << 27;
inline constexpr cl_uint pipe_packet_bytes = 1 << 16;
inline constexpr cl_uint device_queue_preferred_bytes = 256 << 10;
inline constexpr cl_uint device_queue_bytes = 16 << 20;
inline constexpr cl_uint device_queues = 4;
inline constexpr cl_uint device_events = 1024;
}  // namespace limits

struct Capability {
  const char* name;
  cl_version version = CL_MAKE_VERSION(1, 0, 0);
  bool DeviceTraits::* needs = nullptr;
};

std::vector<Capability> platform_extensions();
std::vector<Capability> device_extensions(const DeviceTraits& traits);
std::vector<Capability> language_features(const DeviceTraits& traits);
std::vector<Capability> language_versions(const DeviceTraits& traits);
std::vector<Capability> il_versions();

/// The newest OpenCL C that the device offers along with everything in the versions before it.
cl_version compatible_language_version(const DeviceTraits& traits);

/// What the compiler is told of a device.
compiler::Language language_of(const DeviceTraits& traits);

/// The SPIR-V that a device takes. The strings last as long as the process.
std::vector<const char*> spirv_instruction_sets();
std::vector<const char*> spirv_extensions();
std::vector<cl_uint> spirv_capabilities(const DeviceTraits& traits);

}  // namespace weft
