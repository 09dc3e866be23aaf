#pragma once

#include <vector>

#include "runtime/device.h"

namespace weft::remote {

/// Adds the devices that other ranks lend, under `weft run --cluster`. Throws weft::Error if they cannot be reached.
void add_devices(std::vector<Device*>& devices);

}  // namespace weft::remote
