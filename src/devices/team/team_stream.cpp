#include "devices/team/team_stream.h"

#include "devices/team/placement.h"

namespace weft::team {
namespace {

Command at_home(const Launch& launch) {
  return Launch{&static_cast<TeamKernel&>(*launch.kernel).on(home), launch.arguments, launch.range};
}

/// The place whose present whereabouts decide where a transfer is best done, if the transfer can be cut anywhere.
const Place* anchor_of(const Command& command) {
  const auto is_run = [](const Place& place, const compiler::Size3& region) {
    return place.object && region[1] * region[2] == 1;
  };
  if (const auto* fill = std::get_if<Fill>(&command)) return is_run(fill->to, fill->region) ? &fill->to : nullptr;
  const auto& copy = std::get<Copy>(command);
  return is_run(copy.from, copy.region) && copy.to.object ? &copy.from : nullptr;
}

/// Some bytes of such a transfer, counted from its start.
Command part_of(Command command, ByteRange range) {
  const auto cut = [&](auto& transfer) {
    transfer.to.offset += range.begin;
    transfer.region[0] = range.size();
  };
  if (auto* copy = std::get_if<Copy>(&command)) {
    copy->from.offset += range.begin;
    cut(*copy);
  } else {
    cut(std::get<Fill>(command));
  }
  return command;
}

}  // namespace

std::optional<std::chrono::nanoseconds> TeamStream::estimate(const Command& command) {
  if (std::holds_alternative<Replay>(command)) return {};
  const auto* launch = std::get_if<Launch>(&command);
  const Executor& executor = streams_.at_home();
  const Effort effort = launch != nullptr ? executor.effort(at_home(*launch)) : executor.effort(command);
  if (effort == Effort::unknown) return {};
  const bool stays_home =
      launch != nullptr ? static_cast<TeamKernel&>(*launch->kernel).is_routine(launch->range) : carrier_ == home;
  return std::chrono::seconds(effort == Effort::brief && stays_home ? 0 : 1);
}

void TeamStream::prepare(const Command& command) {
  const auto* launch = std::get_if<Launch>(&command);
  if (launch == nullptr) return;
  static_cast<TeamKernel&>(*launch->kernel).foresee_launch();
  streams_.at_home().stream().prepare(at_home(*launch));
}

void TeamStream::run(const Command& command) {
  if (const auto* replay = std::get_if<Replay>(&command)) {
    for (const Command& each : replay->recording->commands) run(each);
    return;
  }
  const std::lock_guard lock(mutex_);
  if (const auto* launch = std::get_if<Launch>(&command)) {
    carrier_ = place(*launch, members_, streams_);
  } else if (!std::holds_alternative<Marker>(command)) {
    transfer(command);
  }
}

/// Fills and copies the large parts that only another member holds where they are.
void TeamStream::transfer(const Command& command) {
  constexpr uint64_t least_part = 16 << 10, unit = sizeof(Fill::pattern_bytes);
  const Place* anchor = anchor_of(command);
  const auto* copy = std::get_if<Copy>(&command);
  const uint64_t size = (copy != nullptr ? copy->region : std::get<Fill>(command).region)[0];
  if (anchor == nullptr || size < least_part) return streams_.start(carrier_, command);

  Storage& storage = anchor->object->storage();
  const ByteRange whole = anchor->object->in_storage({anchor->offset, anchor->offset + size});
  RangeSet left;
  left.add(whole);
  for (const ByteRange range : storage.held(members_[carrier_].memory(), whole)) left.remove(range);
  RangeSet done;
  for (size_t member = 0; member < members_.size(); ++member) {
    for (const ByteRange held : storage.held(members_[member].memory(), whole)) {
      for (const ByteRange range : left.within(held)) {
        if (range.size() < least_part) continue;
        const ByteRange part{round_up(range.begin - whole.begin, unit), (range.end - whole.begin) / unit * unit};
        streams_.start(member, part_of(command, part));
        left.remove(range);
        done.add(part);
      }
    }
  }
  for (const ByteRange part : done.gaps({0, size})) streams_.start(carrier_, part_of(command, part));
}

}  // namespace weft::team
