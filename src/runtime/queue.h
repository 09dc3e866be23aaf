#pragma once

#include <deque>
#include <span>
#include <vector>

#include "runtime/event.h"
#include "runtime/executor.h"

namespace weft {

struct QueueDescription {
  cl_command_queue_properties flags = 0;  // At first.
  cl_uint size = 0;                       // Of an on-device queue.
  std::vector<cl_queue_properties> properties;
};

/// How a command joins a queue.
struct Submission {
  cl_command_type type = CL_COMMAND_MARKER;
  std::span<const cl_event> waits;  // Valid events.
  bool blocking = false;
  bool wants_event = false;
};

/// Orders commands and gets them run.
///
/// A brief command with nothing to wait for is run on the spot by the thread that enqueues it, and leaves no trace.
/// Any other becomes a Task, which counts what it waits for. The thread that ends a task goes on with one that this
/// made ready, and a thread that waits takes its queue's tasks back from the workers.
///
/// When a command fails in the running, later ones are terminated until a wait has told the application. The
/// same holds in the queue of a command that depends on it, and the outputs of all of them become InvalidData.
class Queue : public ObjectOf<cl_command_queue, Tag::queue> {
 public:
  Queue(Context& context, Device& device, QueueDescription description);
  ~Queue();

  Context& context() const { return *context_; }
  Device& device() const { return *device_; }
  const QueueDescription& description() const { return description_; }
  cl_command_queue_properties flags() const { return flags_.load(std::memory_order_relaxed); }
  bool in_order() const { return (flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool profiles() const { return (flags() & CL_QUEUE_PROFILING_ENABLE) != 0; }
  bool on_device() const { return (flags() & CL_QUEUE_ON_DEVICE) != 0; }

  /// Returns the command's event, if one is wanted. Throws if a command that it waits for fails.
  Ref<Event> submit(Command&& command, const Submission& how);

  /// Waits for every command first if the ordering changes.
  void change_flags(cl_command_queue_properties flags);

  void flush();
  void finish();

  /// Waits for the enqueued commands that may access the shared allocation at `address`. Reports no failure of theirs.
  void wait_for_allocation(const void* address);

  /// Returns when the event has ended, having helped to get there.
  static void wait(Event& event);

  static void end_user_event(Event& event, cl_int status);

 private:
  friend struct Task;
  class ReadyTasks;

  bool waits_for_all_before(const Submission& how) const;
  Effort get_effort(const Command& command) const;
  void require_same_process() const;
  bool may_start_now(const Submission& how) const;
  Ref<Event> run_on_the_spot(const Command& command, const Submission& how);
  /// False, with the task doomed, if there is no memory to note what it waits for.
  bool await_events(Task& task, const Submission& how);
  void link(Task& task, const Submission& how);
  void unlink(Task& task, ReadyTasks& ready);
  static void throw_if_failed(const Event& event);
  /// A wait is about to report `failure`, so later commands may run.
  void clear_failure(cl_int failure);

  /// Runs the task and those that it makes ready, for as long as this thread may: a worker, without limit; another,
  /// up to `most` effort and until `goal` has ended.
  static void run_chain(Task& first, Effort most, const Event* goal) noexcept;
  void run(Task& task, ReadyTasks& ready);
  void invalidate_outputs(const Task& task);
  void end(Task& task, ReadyTasks& ready);
  static void pass_on(const Event& event, std::span<Task* const> dependents, ReadyTasks& ready);

  // For asynchronous streams.
  void note_started(Task& task, ReadyTasks& ready);
  bool retire_some();
  void fail_started(cl_int status);
  void retire_aside();

  const Ref<Context> context_;
  const Ref<Device> device_;
  const QueueDescription description_;
  std::atomic<cl_command_queue_properties> flags_;
  const Executor executor_;
  const bool observed_;

  BriefMutex mutex_;
  Task* first_ = nullptr;  // The tasks that the stream has not taken, in the order of submission.
  Task* last_ = nullptr;
  Task* barrier_ = nullptr;  // The latest of them that is a barrier, in an out-of-order queue.
  size_t unended_ = 0;
  unsigned generation_ = 0;  // Of the process that made those.
  std::atomic<cl_int> failure_{CL_SUCCESS};

  std::deque<Task*> started_;   // Those that an asynchronous stream is working on.
  uint64_t retired_ = 0;        // How many have left `started_`.
  uint64_t awaited_aside_ = 0;  // How many a thread aside must see retired. To follow the rest would slow their start.
  bool retiring_aside_ = false;
  std::recursive_mutex retire_mutex_;
};

}  // namespace weft
