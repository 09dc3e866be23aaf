#include "runtime/platform.h"

#include <algorithm>
#include <sstream>

#include "support/log.h"

namespace weft {
namespace {

/// The devices that one word of WEFT_DEVICE means: by short name or type if any has it, or else by part of the name.
std::vector<Device*> devices_named(const std::string& word, std::vector<Device*> devices) {
  const auto has_name_or_type = [&](const Device* device) {
    const DeviceTraits& traits = device->traits();
    return traits.short_name == word || (word == "cpu" && traits.type == CL_DEVICE_TYPE_CPU) ||
           (word == "gpu" && traits.type == CL_DEVICE_TYPE_GPU);
  };
  const bool exact = std::ranges::any_of(devices, has_name_or_type);
  std::erase_if(devices, [&](const Device* device) {
    return exact ? !has_name_or_type(device) : !to_lower_case(device->traits().name).contains(word);
  });
  return devices;
}

struct DeviceSelection {
  std::vector<Device*> devices;
  size_t preferred_index = 0;
};

DeviceSelection select_devices() {
  for (const SettingError& error : get_setting_errors()) log(error.message);
  static const auto* const all = new std::vector(find_devices());
  if (setting(Setting::device).empty()) return {*all, get_preferred_device_index(*all)};
  DeviceSelection selection;
  std::istringstream words{std::string(setting(Setting::device))};
  for (std::string word; std::getline(words, word, ',');) {
    const std::vector<Device*> named = devices_named(word, *all);
    if (named.empty()) log("WEFT_DEVICE: no device has the name or type '", word, "'");
    // The default is among the matches of the first word that has any.
    if (selection.devices.empty()) selection.preferred_index = get_preferred_device_index(named);
    for (Device* device : named) {
      if (!std::ranges::contains(selection.devices, device)) selection.devices.push_back(device);
    }
  }
  return selection;
}

const DeviceSelection& get_device_selection() {
  static const auto* const selection = new DeviceSelection(select_devices());
  return *selection;
}

}  // namespace

Platform& platform() {
  static auto* const only = new Platform;
  return *only;
}

std::span<Device* const> root_devices() { return get_device_selection().devices; }

Device* get_default_device() {
  const auto& [devices, preferred_index] = get_device_selection();
  if (devices.empty()) return nullptr;
  if (is_device_available(*devices[preferred_index])) return devices[preferred_index];
  const auto available = std::ranges::find_if(devices, [](Device* device) { return is_device_available(*device); });
  return available != devices.end() ? *available : devices[preferred_index];
}

}  // namespace weft
