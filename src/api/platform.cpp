// Platforms, device lists and timers.
#include "runtime/platform.h"

#include <algorithm>

#include "api/call.h"
#include "api/device_list.h"
#include "support/clock.h"

namespace weft::api {

std::vector<Ref<Device>> devices_of_type(cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                   CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE,
          "device_type is not a valid combination of types");
  const bool includes_default = type != CL_DEVICE_TYPE_ALL && (type & CL_DEVICE_TYPE_DEFAULT) != 0;
  const Device* default_device = includes_default ? get_default_device() : nullptr;
  std::vector<Ref<Device>> devices;
  for (Device* device : root_devices()) {
    device->renew_header();
    const cl_device_type is = device->traits().type | (device == default_device ? CL_DEVICE_TYPE_DEFAULT : 0);
    // Only the CPU checks, so it stands in for whatever the program asks for.
    if ((is & type) != 0 || checking()) devices.emplace_back(*device);
  }
  require(!devices.empty(), CL_DEVICE_NOT_FOUND, "no device has this type");
  return devices;
}

}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint capacity, cl_device_id* out, cl_uint* count) {
  return api_call(handle != nullptr ? handle : platform().handle(), [&](Platform&) {
    require(out != nullptr ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "there is no room for any answer");
    give(count, 0);
    const std::vector<Ref<Device>> devices = devices_of_type(type);
    for (size_t i = 0; out != nullptr && i < std::min<size_t>(capacity, devices.size()); ++i)
      out[i] = devices[i]->handle();
    give(count, devices.size());
  });
}

cl_int clGetDeviceAndHostTimer(cl_device_id handle, cl_ulong* device_time, cl_ulong* host_time) {
  return api_call(handle, [&](Device&) {
    require_not_null(device_time, "device_timestamp");
    require_not_null(host_time, "host_timestamp");
    *device_time = *host_time = now();
  });
}

cl_int clGetHostTimer(cl_device_id handle, cl_ulong* host_time) {
  return api_call(handle, [&](Device&) {
    require_not_null(host_time, "host_timestamp");
    *host_time = now();
  });
}

cl_int clUnloadPlatformCompiler(cl_platform_id handle) {
  return api_call(handle, [](Platform&) {});
}
