#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace weft::cpu {

/// A kernel, marker or user event that a kernel made. A kernel is done when it and all that it enqueued have run.
struct DeviceCommand {
  using Clock = std::chrono::steady_clock;

  std::function<int32_t()> work;  // Gives its status. Empty for a marker or a user event.
  bool is_user_event = false;

 private:
  friend class CommandGraph;

  int32_t status_ = 0;  // Negative once it, something that it waited for, or a child has failed.
  bool done_ = false;
  size_t unmet_waits_ = 0;
  size_t open_parts_ = 1;  // Itself, and its children.
  std::shared_ptr<DeviceCommand> parent_;
  std::vector<std::shared_ptr<DeviceCommand>> waiters_;
  std::vector<uint64_t*> profiles_;
  Clock::time_point start_, end_, completion_;
};

/// The commands that descend from one launch, and the events that kernels know them by. Not thread-safe.
class CommandGraph {
 public:
  using Command = std::shared_ptr<DeviceCommand>;

  /// A kernel or marker becomes a child of the command that is running.
  void add(const Command& command, std::span<const Command> waits);
  void set_user_status(const Command& event, int32_t status);

  /// Writes the times from the command's start to its end and to its completion, once it is done.
  static void capture_times(DeviceCommand& command, uint64_t* times);

  /// An event is a number that is never used again, so a stale one is simply not found.
  uint64_t make_event(const Command& command);
  Command find(uint64_t event) const;
  void retain(uint64_t event);
  void release(uint64_t event);

  /// Kernels and markers that have not run.
  size_t pending() const { return ready_.size() + waiting_.size(); }

  /// Runs every command, and returns the launch's status. A wait that nothing is left to end fails.
  int32_t run();

 private:
  struct Event {
    Command command;
    size_t references = 1;
  };

  void run_ready();
  void close_part(Command command);

  const Command launch_ = std::make_shared<DeviceCommand>();
  Command running_ = launch_;
  std::deque<Command> ready_;
  std::unordered_set<Command> waiting_;
  std::unordered_map<uint64_t, Event> events_;
  uint64_t last_event_ = 0;
};

}  // namespace weft::cpu
