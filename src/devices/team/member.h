#pragma once

#include "runtime/device.h"

namespace weft::team {

struct Member {
  Device* device;
  double speed;             // A guess, in no unit, for use until something has been measured.
  double seconds_per_byte;  // Likewise, of moving data to or from it.
  size_t kind;              // The first member of the same model and size.

  Memory& memory() const { return *device->memory(); }
  const DeviceTraits& traits() const { return device->traits(); }
};

inline constexpr size_t home = 0;

}  // namespace weft::team
