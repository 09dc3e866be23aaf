#include "runtime/executor.h"

#include "runtime/host.h"

namespace weft {
namespace {

/// About what it costs to wake a worker and then be woken by it.
constexpr std::chrono::nanoseconds brief_limit = std::chrono::microseconds(25);

bool needs_no_device(const Command& command) {
  return std::holds_alternative<Marker>(command) || std::holds_alternative<Migrate>(command);
}

bool needs_moves(const Command& command, const Memory& memory) {
  bool needed = false;
  for_each_access(command, [&](const Access& access) {
    needed = needed || (access.use != Use::overwrite && access.storage.missing(memory, access.range) != 0);
  });
  return needed;
}

}  // namespace

Executor::Executor(Context& context, Device& device)
    : stream_(device.open_stream(context)),
      memory_(device.memory()),
      tracks_memory_(context.tracks_memory()),
      asynchronous_(stream_->asynchronous()) {}

Memory* Executor::destination(const Command& command) const {
  if (!tracks_memory_) return nullptr;
  if (const auto* migrate = std::get_if<Migrate>(&command); migrate != nullptr && migrate->to_host)
    return &host_memory();
  // Bytes on their way to the application need not visit the device first.
  const auto* copy = std::get_if<Copy>(&command);
  if (copy != nullptr && !copy->to.object && memory_ != nullptr && needs_moves(command, *memory_))
    return &host_memory();
  return memory_;
}

Effort Executor::effort(const Command& command) const {
  if (std::holds_alternative<HostAction>(command)) return Effort::unknown;
  const auto time = needs_no_device(command) ? std::chrono::nanoseconds(0) : stream_->estimate(command);
  if (!time) return Effort::unknown;
  if (*time > brief_limit) return Effort::bounded;
  const Memory* memory = destination(command);
  return memory != nullptr && (memory != memory_ || needs_moves(command, *memory)) ? Effort::bounded : Effort::brief;
}

void Executor::settle() const try {
  if (asynchronous_) stream_->fence()->wait();
} catch (const Error& error) {
  throw StreamError(error);
}

void Executor::run(const Command& command) const {
  if (Memory* memory = destination(command)) {
    // A move is not part of the stream, so the commands that write its bytes must have ended.
    if (asynchronous_ && (memory != memory_ || needs_moves(command, *memory))) settle();
    for_each_access(command, [&](const Access& access) { access.storage.acquire(*memory, access.range, access.use); });
    if (const auto* copy = std::get_if<Copy>(&command); copy != nullptr && memory != memory_) {
      return copy_rows(copy->to.rows_in(*memory), copy->from.rows_in(*memory), copy->region, thread_limit());
    }
  }
  if (const auto* host = std::get_if<HostAction>(&command)) {
    settle();
    host->action();
  } else if (!needs_no_device(command)) {
    stream_->run(command);
  }
}

}  // namespace weft
