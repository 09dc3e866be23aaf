#pragma once

#include <span>
#include <vector>

#include "runtime/device.h"

namespace weft {

class Platform : public ObjectOf<cl_platform_id, Tag::platform> {};

Platform& platform();

/// The root devices that WEFT_DEVICE lets through. Their order is the same on every rank of a machine.
std::span<Device* const> root_devices();

/// The root device for CL_DEVICE_TYPE_DEFAULT: this rank's preferred device, or the first that is available. Null if
/// there is no root device.
Device* get_default_device();

/// Makes every root device, in order of preference. Defined by the list in `devices/`, and called once.
std::vector<Device*> find_devices();

/// The index in `devices` of the one that this process prefers. Defined by the list in `devices/`.
size_t get_preferred_device_index(std::span<Device* const> devices);

/// CL_DEVICE_AVAILABLE. Defined by the list in `devices/`.
bool is_device_available(Device& device);

/// Lets rank 0 of a cluster use the root devices until the stream ends. Defined in `devices/remote`.
void lend_devices(int stream, uint32_t rank);

}  // namespace weft
