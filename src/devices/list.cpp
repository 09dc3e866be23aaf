// Every kind of device, in order of preference.
#include <algorithm>

#include "devices/cpu/cpu_device.h"
#include "devices/cuda/cuda_device.h"
#include "devices/remote/remote_device.h"
#include "devices/team/ranks.h"
#include "devices/team/team_device.h"
#include "runtime/platform.h"

namespace weft {

std::vector<Device*> find_devices() {
  std::vector<Device*> devices;
  cuda::add_devices(devices);
  cpu::add_devices(devices);
  remote::add_devices(devices);
  // The team's first member is this rank's preferred device. The list itself has the same order on every rank.
  std::vector<Device*> members = devices;
  const auto preferred = members.begin() + static_cast<ptrdiff_t>(get_preferred_device_index(members));
  std::rotate(members.begin(), preferred, preferred + 1);
  team::add_team(members);
  if (members.size() > devices.size()) devices.insert(devices.begin(), members.front());
  return devices;
}

size_t get_preferred_device_index(std::span<Device* const> devices) { return team::get_rank_device_index(devices); }

bool is_device_available(Device& device) { return !cuda::is_unavailable_gpu(device); }

}  // namespace weft
