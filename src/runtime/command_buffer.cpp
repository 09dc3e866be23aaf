#include "runtime/command_buffer.h"

#include "support/error.h"

namespace weft {

Dispatch MutableCommand::dispatch() const {
  const std::lock_guard lock(buffer_.mutex_);
  return dispatch_;
}

size_t CommandBuffer::size() const {
  const std::lock_guard lock(mutex_);
  return recording_->commands.size();
}

cl_command_buffer_state_khr CommandBuffer::state() const {
  const std::lock_guard lock(mutex_);
  if (!finalised_) return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
  return incomplete_.empty() ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR : CL_COMMAND_BUFFER_STATE_FINALIZED_KHR;
}

cl_sync_point_khr CommandBuffer::record(Command command) {
  const std::lock_guard lock(mutex_);
  require(!finalised_, CL_INVALID_OPERATION, "the command buffer has been finalised");
  recording_->commands.push_back(std::move(command));
  return recording_->commands.size() - 1;
}

MutableCommand& CommandBuffer::record(MutableCommand::Description description, Dispatch dispatch,
                                      std::optional<Command> command) {
  const bool complete = command.has_value();
  const cl_sync_point_khr place = record(std::move(command).value_or(Marker{}));
  const std::lock_guard lock(mutex_);
  if (!complete) incomplete_.insert(place);
  return launches_.emplace_back(*this, place, std::move(description), std::move(dispatch));
}

void CommandBuffer::finalise() {
  const std::lock_guard lock(mutex_);
  require(!std::exchange(finalised_, true), CL_INVALID_OPERATION, "the command buffer has been finalised already");
}

void CommandBuffer::update(std::vector<Update> updates) {
  const std::lock_guard lock(mutex_);
  auto next = std::make_shared<Recording>();
  // The commands are copied only while a Replay uses them. Taking `previous` synchronises with the last one's release.
  if (const std::shared_ptr<Recording> previous = recording_; previous.use_count() == 2) {
    next->commands = std::move(previous->commands);
  } else {
    next->commands = previous->commands;
  }
  for (Update& update : updates) {
    // The old dispatch goes after the lock does, since it may hold the last reference to a memory object.
    std::swap(update.target->dispatch_, update.dispatch);
    if (!update.command) continue;
    next->commands[update.target->place_] = std::move(*update.command);
    incomplete_.erase(update.target->place_);
  }
  recording_ = std::move(next);
}

Replay CommandBuffer::replay() const {
  const std::lock_guard lock(mutex_);
  require(finalised_, CL_INVALID_OPERATION, "the command buffer has not been finalised");
  require(incomplete_.empty(), CL_INVALID_OPERATION, "a kernel in the command buffer has an argument that is not set");
  return {recording_};
}

}  // namespace weft
