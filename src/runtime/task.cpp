// How a queue's tasks run and end.
#include "runtime/task.h"

#include "runtime/variants/timing.h"
#include "support/clock.h"

namespace weft {
namespace {

/// How many commands an asynchronous stream may hold before someone looks for those that have ended.
constexpr size_t most_unretired = 256;

}  // namespace

Effort Task::effort() const noexcept {
  if (status.load(std::memory_order_relaxed) < 0) return Effort::brief;
  try {
    return queue->get_effort(command);
  } catch (const std::exception&) {
    return Effort::unknown;  // Running the command will report it.
  }
}

void Queue::run_chain(Task& first, Effort most, const Event* goal) noexcept {
  const bool is_worker = most == Effort::unknown;
  for (Task* task = &first; task != nullptr;) {
    if (!is_worker) {
      const Effort effort = task->effort();
      if (effort > most || (goal != nullptr && goal->ended())) return task->post(effort);
    }
    ReadyTasks ready;
    const Ref<Queue> queue = task->queue;
    queue->run(*task, ready);
    task = ready.take();
    // A thread that only came to enqueue has done its share, and one that waits keeps to its own queue.
    if (task != nullptr && !is_worker && (most == Effort::brief || task->queue.get() != queue.get())) {
      return task->post(task->effort());
    }
  }
}

void Queue::run(Task& task, ReadyTasks& ready) {
  for (const Ref<Event>& event : task.earlier_in_stream) task.inherit_error(*event);
  if (task.failure != CL_SUCCESS) {
    failure_ = task.failure.load();
  } else if (const cl_int failure = failure_; failure != CL_SUCCESS && task.status == CL_COMPLETE) {
    task.terminate_command(failure);
  }
  if (task.status < 0) {
    invalidate_outputs(task);
    return end(task, ready);
  }

  if (task.event) task.event->start();
  const bool timed = observed_ || (task.watched && task.event->profiled());
  try {
    context_->get_invalid_data().validate_command(task.command);
    const uint64_t lost_before = time_lost_to_compiles;
    if (timed) task.time.start = now();
    if (timed && executor_.asynchronous()) task.began = executor_.stream().timed_fence();
    executor_.run(task.command);
    if (executor_.asynchronous()) return note_started(task, ready);
    if (timed) {
      task.time.end = now();
      task.time.start = std::min(task.time.start + (time_lost_to_compiles - lost_before), task.time.end);
    }
  } catch (const StreamError&) {
    task.terminate_command(report_exception(context_.get(), "a queued command"));
    const std::lock_guard lock(mutex_);
    fail_started(task.failure);
  } catch (...) {
    failure_ = task.failure = task.status = report_exception(context_.get(), "a queued command");
  }
  invalidate_outputs(task);
  end(task, ready);
}

/// Does nothing unless a failure is the cause of the task's status: a cancelled command leaves its outputs as they
/// were.
void Queue::invalidate_outputs(const Task& task) {
  if (task.failure != CL_SUCCESS) context_->get_invalid_data().invalidate_outputs(task.command);
}

void Queue::unlink(Task& task, ReadyTasks& ready) {
  if (task.previous == nullptr && first_ != &task) return;
  (task.previous != nullptr ? task.previous->next : first_) = task.next;
  (task.next != nullptr ? task.next->previous : last_) = task.previous;
  task.previous = nullptr;
  if (barrier_ == &task) barrier_ = nullptr;
  if (first_ != nullptr && std::exchange(first_->awaits_turn, false)) ready.satisfy(*first_);
}

void Queue::end(Task& task, ReadyTasks& ready) {
  const std::unique_ptr<Task> owned(&task);
  if (observed_ && task.status == CL_COMPLETE) {
    for (Observer* observer : observers()) observer->ran(*this, task.command, task.time);
  }
  if (task.may_use_shared_memory) {
    const std::lock_guard lock(mutex_);
    task.may_use_shared_memory = false;
    if (task.completion) task.completion->end(CL_COMPLETE, {});
  }
  // An application that sees the command end may count on its objects being free.
  task.command = Marker{};
  std::vector<Task*> dependents;
  {
    const std::lock_guard lock(mutex_);
    if (task.event) dependents = task.event->end(task.status, task.time, task.failure);
    unlink(task, ready);
    --unended_;
  }
  if (task.event) pass_on(*task.event, dependents, ready);
}

void Queue::pass_on(const Event& event, std::span<Task* const> dependents, ReadyTasks& ready) {
  for (Task* dependent : dependents) {
    dependent->inherit_error(event);
    ready.satisfy(*dependent);
  }
}

void Queue::note_started(Task& task, ReadyTasks& ready) {
  bool look = task.watched;
  {
    // Fences are made under the lock so that they come in the order of `started_`.
    const std::lock_guard lock(mutex_);
    if (task.event || task.began)
      task.ended = task.began ? executor_.stream().timed_fence() : executor_.stream().fence();
    // Unless this is the thread that blocks on the task, that one may have gone to sleep already.
    look = look || task.completion || (task.event && task.submitter != std::this_thread::get_id()) ||
           started_.size() >= most_unretired;
    started_.push_back(&task);
    if (const cl_int failure = failure_; failure != CL_SUCCESS) task.terminate_command(failure);
    invalidate_outputs(task);
    unlink(task, ready);
  }
  if (look) retire_aside();
}

bool Queue::retire_some() {
  uint64_t reached = 0;
  cl_int status = CL_COMPLETE;
  Interval time;  // Of the last task, which is the only one that can have fences.
  try {
    std::unique_lock lock(mutex_);
    if (started_.empty()) return false;
    auto last = std::ranges::find_if(started_, [](const Task* task) { return task->ended != nullptr; });
    // A stream may report a failure through one fence only, so every thread waits for the same one.
    if (last == started_.end()) (*--last)->ended = executor_.stream().fence();
    reached = retired_ + (last - started_.begin()) + 1;
    const std::shared_ptr<Fence> began = (*last)->began, ended = (*last)->ended;
    lock.unlock();
    time.end = ended->wait();
    time.start = began ? std::min(began->wait(), time.end) : time.end;
  } catch (...) {
    status = report_exception(context_.get(), "a queued command");
  }

  const std::lock_guard one_at_a_time(retire_mutex_);
  for (ReadyTasks ready;; ready.post_all()) {
    std::unique_lock lock(mutex_);
    if (retired_ >= reached) return true;
    if (status != CL_COMPLETE) fail_started(std::exchange(status, CL_COMPLETE));
    Task& task = *started_.front();
    started_.pop_front();
    ++retired_;
    lock.unlock();
    task.time = time;
    end(task, ready);
  }
}

void Queue::fail_started(cl_int status) {
  for (Task* task : started_) {
    task->terminate_command(status);
    invalidate_outputs(*task);
  }
  // The stream does not identify the command that failed, so the oldest gets the error code.
  if (!started_.empty()) started_.front()->status = status;
  failure_ = status;
}

void Queue::retire_aside() {
  {
    const std::lock_guard lock(mutex_);
    awaited_aside_ = retired_ + started_.size();
    if (started_.empty() || std::exchange(retiring_aside_, true)) return;
  }
  workers::run_aside([queue = Ref<Queue>(*this)] {
    for (;; queue->retire_some()) {
      const std::lock_guard lock(queue->mutex_);
      queue->retiring_aside_ = queue->retired_ < queue->awaited_aside_;
      if (!queue->retiring_aside_) return;
    }
  });
}

}  // namespace weft
