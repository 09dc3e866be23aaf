#pragma once

#include <span>

#include "runtime/device.h"

namespace weft::team {

/// The index in `devices` of this rank's default device. If the list starts with several local GPUs, the ranks of one
/// machine get different ones. Otherwise, and without an MPI launcher, it is 0.
size_t get_rank_device_index(std::span<Device* const> devices);

}  // namespace weft::team
