#include "devices/team/ranks.h"

#include <algorithm>

#include "support/launcher.h"

namespace weft::team {

size_t get_rank_device_index(std::span<Device* const> devices) {
  const auto is_local_gpu = [](Device* device) {
    const bool is_team = device->memory() == nullptr;
    return device->traits().type == CL_DEVICE_TYPE_GPU && device->traits().reaches_host && !is_team;
  };
  const size_t gpu_count = std::ranges::find_if_not(devices, is_local_gpu) - devices.begin();
  return gpu_count == 0 ? 0 : get_local_rank() % gpu_count;
}

}  // namespace weft::team
