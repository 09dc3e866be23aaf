// A device that stands for several. It looks and computes like its home member, and borrows the others for the
// launches in which they give the same bits.
#pragma once

#include <vector>

#include "devices/team/member.h"

namespace weft::team {

/// Puts the team of all the devices in front of them, in a cluster or where WEFT_DEVICE names it.
/// The first of them is its home.
void add_team(std::vector<Device*>& devices);

class TeamDevice final : public Device {
 public:
  explicit TeamDevice(std::vector<Member> members);

  Memory* memory() override { return nullptr; }
  Memory& shared_memory() override { return members_[home].device->shared_memory(); }
  void forget(const Context& context) noexcept override;
  std::shared_ptr<Executable> load(std::shared_ptr<const compiler::Module> module, Context& context) override;
  std::unique_ptr<Stream> open_stream(Context& context) override;

 private:
  const std::vector<Member> members_;
};

}  // namespace weft::team
