#pragma once

#include <vector>

#include "runtime/device.h"

namespace weft::cuda {

/// Adds a device for each NVIDIA card, without starting CUDA.
void add_devices(std::vector<Device*>& devices);

/// Whether `device` is a local GPU that this process cannot use.
bool is_unavailable_gpu(Device& device);

}  // namespace weft::cuda
