#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <set>

#include "runtime/kernel.h"
#include "runtime/queue.h"

namespace weft {

class CommandBuffer;

/// A launch as the application asked for it.
struct Dispatch {
  HeldArguments arguments;
  compiler::NDRange range;
  bool names_local_size = false;
};

/// A recorded launch. It belongs to its command buffer, and is not counted.
class MutableCommand : public ObjectOf<cl_mutable_command_khr, Tag::mutable_command> {
 public:
  struct Description {
    Ref<Kernel> kernel;
    std::vector<cl_properties> properties;
    cl_mutable_dispatch_fields_khr fields = 0;  // Those that may be updated.
  };

  MutableCommand(CommandBuffer& buffer, cl_sync_point_khr place, Description description, Dispatch dispatch)
      : buffer_(buffer), place_(place), description_(std::move(description)), dispatch_(std::move(dispatch)) {}

  CommandBuffer& buffer() const { return buffer_; }
  const Description& description() const { return description_; }
  cl_sync_point_khr sync_point() const { return place_; }
  Dispatch dispatch() const;

 private:
  friend class CommandBuffer;

  CommandBuffer& buffer_;
  const cl_sync_point_khr place_;
  const Description description_;
  Dispatch dispatch_;
};

/// Commands run in the order in which they were recorded, which satisfies every sync point. Thread-safe.
class CommandBuffer : public ObjectOf<cl_command_buffer_khr, Tag::command_buffer> {
 public:
  struct Description {
    std::vector<cl_properties> properties;
    cl_command_buffer_flags_khr flags = 0;
    cl_bitfield asserts = 0;
  };

  /// A launch's new form. It has no command while an argument is unset.
  struct Update {
    MutableCommand* target;
    Dispatch dispatch;
    std::optional<Command> command;
  };

  CommandBuffer(Queue& queue, Description description) : queue_(queue), description_(std::move(description)) {}

  Queue& queue() const { return *queue_; }
  Context& context() const { return queue_->context(); }
  const Description& description() const { return description_; }

  size_t size() const;
  cl_command_buffer_state_khr state() const;

  /// A command's sync point is its place in the order.
  cl_sync_point_khr record(Command command);
  MutableCommand& record(MutableCommand::Description description, Dispatch dispatch, std::optional<Command> command);

  void finalise();

  /// Replays that are already enqueued do not change.
  void update(std::vector<Update> updates);
  Replay replay() const;

 private:
  friend class MutableCommand;

  const Ref<Queue> queue_;
  const Description description_;
  mutable std::mutex mutex_;
  bool finalised_ = false;
  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>();
  std::deque<MutableCommand> launches_;
  std::set<cl_sync_point_khr> incomplete_;  // Launches with an unset argument.
};

}  // namespace weft
