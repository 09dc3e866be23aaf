#pragma once

#include <mutex>
#include <vector>

#include "runtime/callbacks.h"
#include "runtime/context.h"
#include "runtime/observer.h"
#include "runtime/waiting.h"

namespace weft {

struct Task;

class Event : public ObjectOf<cl_event, Tag::event> {
 public:
  /// A user event.
  explicit Event(Context& context);
  Event(Queue& queue, cl_command_type type);
  ~Event();

  Context& context() const;
  Queue* queue() const { return queue_.get(); }
  cl_command_type type() const { return type_; }

  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool ended() const { return status() <= CL_COMPLETE; }

  /// Once the event has ended: the error code of the command whose failure caused its negative status. CL_SUCCESS if
  /// it completed, or if the application cancelled it through a user event.
  cl_int get_failure() const { return failure_; }

  /// The times are known where the event is profiled, once it has ended.
  bool profiled() const { return queued_at_ != 0; }
  uint64_t queued_at() const { return queued_at_; }
  Interval time() const { return time_; }

  void add_callback(const EventCallback& callback);

  /// Makes the task await this event. False, with nothing added, if the event has ended.
  bool add_dependent(Task& task);

  /// The command has begun.
  void start();

  /// Gives the event its final status, wakes those that sleep on it, posts its callbacks and returns the tasks that
  /// await it. Throws if it has a final status already.
  std::vector<Task*> end(cl_int status, Interval time, cl_int failure = CL_SUCCESS);

  void sleep_until_ended();

 private:
  /// Posts the callbacks that the current status makes due. Needs `mutex_`, which keeps them in order.
  void post_due_callbacks(EventCallbacks& callbacks);

  const Ref<Context> user_context_;
  const Ref<Queue> queue_;
  const cl_command_type type_;
  const unsigned generation_;
  std::atomic<int32_t> status_;
  std::atomic<bool> has_sleepers_{false};
  BriefMutex mutex_;
  uint64_t queued_at_ = 0;
  Interval time_;
  cl_int failure_ = CL_SUCCESS;
  std::vector<Task*> dependents_;
  EventCallbacks callbacks_;
};

}  // namespace weft
