#include "devices/cpu/device_enqueue_graph.h"

#include <CL/cl.h>

#include <algorithm>
#include <utility>

namespace weft::cpu {

void CommandGraph::add(const Command& command, std::span<const Command> waits) {
  command->parent_ = running_;
  ++running_->open_parts_;
  for (const Command& earlier : waits) {
    if (earlier->done_) {
      command->status_ = std::min(command->status_, earlier->status_);
    } else {
      earlier->waiters_.push_back(command);
      ++command->unmet_waits_;
    }
  }
  if (command->unmet_waits_ == 0) return ready_.push_back(command);
  waiting_.insert(command);
}

void CommandGraph::set_user_status(const Command& event, int32_t status) {
  if (!event->is_user_event || event->done_ || status > 0) return;
  event->status_ = status;
  event->start_ = event->end_ = DeviceCommand::Clock::now();
  close_part(event);
}

void CommandGraph::capture_times(DeviceCommand& command, uint64_t* times) {
  if (!command.done_) return command.profiles_.push_back(times);
  times[0] = std::chrono::nanoseconds(command.end_ - command.start_).count();
  times[1] = std::chrono::nanoseconds(command.completion_ - command.start_).count();
}

uint64_t CommandGraph::make_event(const Command& command) {
  events_[++last_event_].command = command;
  return last_event_;
}

CommandGraph::Command CommandGraph::find(uint64_t event) const {
  const auto found = events_.find(event);
  return found == events_.end() ? nullptr : found->second.command;
}

void CommandGraph::retain(uint64_t event) {
  if (const auto found = events_.find(event); found != events_.end()) ++found->second.references;
}

void CommandGraph::release(uint64_t event) {
  const auto found = events_.find(event);
  if (found != events_.end() && --found->second.references == 0) events_.erase(found);
}

int32_t CommandGraph::run() {
  run_ready();
  for (const Command& command : waiting_) {
    command->status_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    ready_.push_back(command);
  }
  waiting_.clear();
  run_ready();
  return launch_->status_;
}

void CommandGraph::run_ready() {
  while (!ready_.empty()) {
    running_ = std::move(ready_.front());
    ready_.pop_front();
    const auto work = std::exchange(running_->work, nullptr);
    running_->start_ = DeviceCommand::Clock::now();
    if (work && running_->status_ == 0) running_->status_ = work();
    running_->end_ = DeviceCommand::Clock::now();
    close_part(running_);
  }
}

void CommandGraph::close_part(Command command) {
  while (command != nullptr && --command->open_parts_ == 0) {
    command->done_ = true;
    command->completion_ = DeviceCommand::Clock::now();
    for (uint64_t* times : command->profiles_) capture_times(*command, times);
    for (const Command& waiter : std::exchange(command->waiters_, {})) {
      waiter->status_ = std::min(waiter->status_, command->status_);
      if (--waiter->unmet_waits_ == 0 && waiting_.erase(waiter) != 0) ready_.push_back(waiter);
    }
    if (command->parent_ != nullptr) command->parent_->status_ = std::min(command->parent_->status_, command->status_);
    command = std::exchange(command->parent_, nullptr);
  }
}

}  // namespace weft::cpu
