#include "devices/team/team_device.h"

#include <algorithm>
#include <cstring>

#include "compiler/digest.h"
#include "devices/team/team_program.h"
#include "devices/team/team_stream.h"
#include "support/settings.h"
#include "support/text.h"

namespace weft::team {
namespace {

/// A card's compute unit has 128 lanes, and a core two vector units.
double guess_speed(const DeviceTraits& traits) {
  return traits.compute_units * (traits.type == CL_DEVICE_TYPE_GPU ? 64.0 : traits.vector_bytes / 2.0);
}

/// The name, without the number or the rank that may follow it.
std::string model_of(const DeviceTraits& traits) { return traits.name.substr(0, traits.name.rfind(')')); }

DeviceTraits traits_of(const std::vector<Member>& members) {
  DeviceTraits traits = members[home].traits();
  traits.name = concat("Team of ", members.size(), " led by ", traits.name);
  traits.short_name = "team";
  std::memcpy(traits.uuid.data(), compiler::digest_of({traits.name}).data(), traits.uuid.size());
  for (const Member& member : std::span(members).subspan(1)) traits.compute_units += member.traits().compute_units;
  traits.native_kernels = traits.pipes_and_enqueue = traits.partitions = false;
  traits.affinity_domains = 0;
  return traits;
}

}  // namespace

void add_team(std::vector<Device*>& devices) {
  if (setting(Setting::cluster).empty() && !setting(Setting::device).contains("team")) return;
  std::vector<Member> members;
  for (Device* device : devices) {
    const DeviceTraits& traits = device->traits();
    const auto is_same_card = [&](const Member& member) { return member.traits().uuid == traits.uuid; };
    if (traits.type == CL_DEVICE_TYPE_GPU && std::ranges::any_of(members, is_same_card)) continue;
    const auto is_same_kind = [&](const Member& member) {
      return model_of(member.traits()) == model_of(traits) && member.traits().compute_units == traits.compute_units;
    };
    const size_t kind = std::ranges::find_if(members, is_same_kind) - members.begin();
    members.push_back({device, guess_speed(traits), traits.reaches_host ? 0.125e-9 : 1e-9, kind});
  }
  devices.insert(devices.begin(), new TeamDevice(std::move(members)));
}

TeamDevice::TeamDevice(std::vector<Member> members) : Device(traits_of(members)), members_(std::move(members)) {}

void TeamDevice::forget(const Context& context) noexcept {
  for (const Member& member : members_) member.device->forget(context);
}

std::shared_ptr<Executable> TeamDevice::load(std::shared_ptr<const compiler::Module> module, Context& context) {
  return std::make_shared<TeamProgram>(members_, std::move(module), context);
}

std::unique_ptr<Stream> TeamDevice::open_stream(Context& context) {
  return std::make_unique<TeamStream>(members_, context);
}

}  // namespace weft::team
