#pragma once

#include "devices/team/member_streams.h"
#include "devices/team/team_program.h"

namespace weft::team {

/// Runs a team's launch, divided or whole, and tells the observers which and why. Returns the member on this machine
/// that is the best place for the data of a launch like it.
size_t place(const Launch& launch, std::span<const Member> members, MemberStreams& streams);

}  // namespace weft::team
