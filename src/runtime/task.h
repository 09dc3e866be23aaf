// The queue's own record of a command that could not be run on the spot.
#pragma once

#include <thread>

#include "runtime/queue.h"
#include "runtime/workers.h"

namespace weft {

/// Owns itself from `Queue::submit` until it ends.
struct Task final : workers::Work {
  Task(Queue& owner_queue, Command&& work) : queue(owner_queue), command(std::move(work)) {}

  void run() noexcept override { Queue::run_chain(*this, Effort::unknown, nullptr); }

  /// Hands a ready task to the workers.
  void post(Effort effort) {
    owner = effort == Effort::unknown ? nullptr : queue.get();
    workers::post(*this);
  }

  Effort effort() const noexcept;

  /// Prevents the command from running. `cause` is as in Event::get_failure.
  void terminate_command(cl_int cause) {
    if (cause != CL_SUCCESS) failure = cause;
    status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }

  /// Terminates the command if `dependency` has ended in an error.
  void inherit_error(const Event& dependency) {
    if (dependency.status() < 0) terminate_command(dependency.get_failure());
  }

  const Ref<Queue> queue;
  Command command;
  Ref<Event> event;  // Null if nobody can ask about it.

  /// Events, its turn, and `submit` itself.
  std::atomic<size_t> awaited{1};
  /// Events of its wait list that it does not await. By its turn, each has been started or terminated.
  std::vector<Ref<Event>> earlier_in_stream;
  /// An error once the task is doomed.
  std::atomic<cl_int> status{CL_COMPLETE};
  /// As in Event::get_failure.
  std::atomic<cl_int> failure{CL_SUCCESS};
  /// Whether Queue::wait_for_allocation may inspect `command`. Guarded by the queue's mutex, like `completion`.
  bool may_use_shared_memory = false;
  Ref<Event> completion;     // For Queue::wait_for_allocation, since `event` may be null.
  bool awaits_turn = false;  // It must be first in its queue.
  bool watched = false;      // Someone may depend on its event without waiting for it.
  const std::thread::id submitter = std::this_thread::get_id();
  Task* previous = nullptr;
  Task* next = nullptr;

  Interval time;
  std::shared_ptr<Fence> began, ended;  // In an asynchronous stream.
};

/// Collects the tasks that have nothing more to wait for. The first is kept for this thread, and the workers get the
/// rest when it is safe to call them.
class Queue::ReadyTasks {
 public:
  ReadyTasks() = default;
  ReadyTasks(const ReadyTasks&) = delete;
  ReadyTasks& operator=(const ReadyTasks&) = delete;
  ~ReadyTasks() { post_all(); }

  /// One thing that the task awaited has happened.
  void satisfy(Task& task) {
    if (task.awaited.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    task.next_posted = nullptr;
    *std::exchange(end_, &task.next_posted) = &task;
  }

  Task* take() {
    auto* task = static_cast<Task*>(first_);
    if (task != nullptr) first_ = task->next_posted;
    if (first_ == nullptr) end_ = &first_;
    return task;
  }

  void post_all() {
    while (Task* task = take()) task->post(task->effort());
  }

 private:
  workers::Work* first_ = nullptr;
  workers::Work** end_ = &first_;
};

}  // namespace weft
