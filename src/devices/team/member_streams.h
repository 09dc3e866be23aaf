#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "devices/team/team_device.h"
#include "runtime/executor.h"

namespace weft::team {

/// One queue's streams on the members of a team. Only the home's may still be running between calls.
class MemberStreams {
 public:
  /// A command for a member, and when it ended.
  struct Job {
    size_t member;
    Command command;
    uint64_t ended = 0;
  };

  MemberStreams(std::span<const Member> members, Context& context);

  const Executor& at_home() const { return *executors_[home]; }

  /// Moves the bytes that the command needs and starts it. Only at home may it return before the command ends.
  void start(size_t member, Command command);

  /// Runs the jobs side by side and waits for all of them, also if one fails. Their bytes must be in place.
  void run_together(std::span<Job> jobs);

  /// Waits for what has been started.
  void settle();

  /// The point after what has been started. Unlike the others, it may be called at any time.
  std::shared_ptr<Fence> fence();

 private:
  struct Started;
  struct HomeFence;

  const Executor& on(size_t member);

  const std::span<const Member> members_;
  Context& context_;
  std::vector<std::unique_ptr<Executor>> executors_;
  const std::shared_ptr<Started> started_;
};

}  // namespace weft::team
