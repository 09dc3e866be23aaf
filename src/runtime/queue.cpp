// How commands join a queue, and how the application waits for them.
#include "runtime/queue.h"

#include "runtime/data_access.h"
#include "runtime/task.h"
#include "support/clock.h"
#include "support/error.h"

namespace weft {
namespace {

Event& event_of(cl_event handle) { return static_cast<Event&>(*reinterpret_cast<Object*>(handle)); }

}  // namespace

Queue::Queue(Context& context, Device& device, QueueDescription description)
    : context_(context),
      device_(device),
      description_(std::move(description)),
      flags_(description_.flags),
      executor_(context, device),
      observed_(!observers().empty()) {
  context.enrol(*this);
}

Queue::~Queue() { context_->withdraw(*this); }

bool Queue::waits_for_all_before(const Submission& how) const {
  return in_order() || (how.waits.empty() && (how.type == CL_COMMAND_MARKER || how.type == CL_COMMAND_BARRIER));
}

Effort Queue::get_effort(const Command& command) const {
  const Effort effort = executor_.effort(command);
  return effort == Effort::brief && context_->get_invalid_data().is_accessed_by(command) ? Effort::bounded : effort;
}

void Queue::require_same_process() const {
  require(unended_ == 0 || generation_ == workers::generation(), CL_OUT_OF_RESOURCES,
          "the queue had commands in flight when the process forked");
}

bool Queue::may_start_now(const Submission& how) const {
  return (waits_for_all_before(how) ? first_ : barrier_) == nullptr &&
         failure_.load(std::memory_order_relaxed) == CL_SUCCESS &&
         std::ranges::all_of(how.waits, [](cl_event handle) { return event_of(handle).status() == CL_COMPLETE; });
}

Ref<Event> Queue::run_on_the_spot(const Command& command, const Submission& how) {
  Ref<Event> event = how.wants_event ? make<Event>(*this, how.type) : Ref<Event>();
  const bool timed = observed_ || (event && event->profiled());
  const uint64_t start = timed ? now() : 0;
  try {
    executor_.run(command);
  } catch (...) {
    context_->get_invalid_data().invalidate_outputs(command);
    throw;
  }
  const Interval time{start, timed ? now() : 0};
  if (observed_) {
    for (Observer* observer : observers()) observer->ran(*this, command, time);
  }
  if (event) event->end(CL_COMPLETE, time);
  return event;
}

bool Queue::await_events(Task& task, const Submission& how) try {
  const auto await = [&](Event& event) {
    if (!event.add_dependent(task)) task.inherit_error(event);
  };
  for (cl_event handle : how.waits) {
    // The stream itself keeps this order, without the host's learning that the event has ended.
    Event& event = event_of(handle);
    if (in_order() && executor_.asynchronous() && event.queue() == this && !event.ended()) {
      task.earlier_in_stream.emplace_back(event);
    } else {
      await(event);
    }
  }
  if (barrier_ != nullptr && !waits_for_all_before(how)) await(*barrier_->event);
  return true;
} catch (const std::bad_alloc&) {
  task.status = CL_OUT_OF_HOST_MEMORY;
  return false;
}

void Queue::link(Task& task, const Submission& how) {
  if (!in_order() && how.type == CL_COMMAND_BARRIER) barrier_ = &task;

  task.awaits_turn = first_ != nullptr && waits_for_all_before(how);
  if (task.awaits_turn) ++task.awaited;
  task.previous = std::exchange(last_, &task);
  (task.previous != nullptr ? task.previous->next : first_) = &task;
  ++unended_;
}

Ref<Event> Queue::submit(Command&& command, const Submission& how) {
  if (observed_) {
    for (Observer* observer : observers()) observer->submitted(command);
  }
  std::unique_lock lock(mutex_);
  if (!executor_.asynchronous() && may_start_now(how) && get_effort(command) == Effort::brief) {
    return run_on_the_spot(command, how);
  }
  require_same_process();
  generation_ = workers::generation();

  const bool watched = how.wants_event || (!in_order() && how.type == CL_COMMAND_BARRIER);
  const Ref<Event> event = watched || how.blocking ? make<Event>(*this, how.type) : Ref<Event>();
  Task& task = *new Task(*this, std::move(command));
  task.event = event;
  task.watched = watched;
  task.may_use_shared_memory = context_->shared_allocations().has_been_used();
  const bool is_sound = await_events(task, how);
  link(task, how);
  lock.unlock();

  if (task.awaited.load(std::memory_order_relaxed) > 1) {
    try {
      executor_.stream().prepare(task.command);
    } catch (const std::exception&) {  // Running the command will report it.
    }
  }
  if (task.awaited.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    run_chain(task, how.blocking ? Effort::bounded : Effort::brief, event.get());
  }
  if (!is_sound) throw std::bad_alloc();
  if (how.blocking) {
    wait(*event);
    throw_if_failed(*event);
  }
  return how.wants_event ? event : Ref<Event>();
}

/// Only `finish` returns the error code of another command. Clients repeat an enqueue that returns an out-of-memory
/// code, and the second call would succeed and hide the failure.
void Queue::throw_if_failed(const Event& event) {
  const cl_int status = event.status(), failure = event.get_failure();
  if (status == CL_COMPLETE) return;
  require(failure != CL_SUCCESS, status, "an event in event_wait_list ended in an error");
  require(status != failure, status, "the command failed while it ran");
  fail(event.type() == CL_COMMAND_MARKER ? failure : status, "an earlier command failed with error ", failure);
}

void Queue::change_flags(cl_command_queue_properties flags) {
  if (((flags ^ flags_) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) finish();
  const std::lock_guard lock(mutex_);
  flags_ = flags;
}

void Queue::flush() {
  if (executor_.asynchronous()) retire_aside();
}

void Queue::finish() {
  {
    const std::lock_guard lock(mutex_);
    if (unended_ == 0 && failure_.load(std::memory_order_relaxed) == CL_SUCCESS) return;
  }
  submit(Marker{}, {.blocking = true});
}

void Queue::wait_for_allocation(const void* address) {
  std::vector<Ref<Event>> completions;
  const auto add_completion = [&](Task& task) {
    if (!task.may_use_shared_memory) return;
    const std::vector<DataAccess> accesses = get_data_accesses(task.command, context_->shared_allocations());
    if (!std::ranges::contains(accesses, address, &DataAccess::allocation)) return;
    if (!task.completion) task.completion = make<Event>(*context_);
    completions.push_back(task.completion);
  };
  {
    const std::lock_guard lock(mutex_);
    for (Task* task : started_) add_completion(*task);
    for (Task* task = first_; task != nullptr; task = task->next) add_completion(*task);
    if (completions.empty()) return;
    require_same_process();
  }
  flush();
  for (const Ref<Event>& completion : completions) completion->sleep_until_ended();
}

void Queue::wait(Event& event) {
  Queue* queue = event.queue();
  if (queue == nullptr) return event.sleep_until_ended();
  while (!event.ended()) {
    if (workers::Work* work = workers::reclaim(queue)) {
      run_chain(static_cast<Task&>(*work), Effort::bounded, &event);
    } else if (!queue->executor_.asynchronous() || !queue->retire_some()) {
      event.sleep_until_ended();
    }
  }
  if (event.get_failure() != CL_SUCCESS) queue->clear_failure(event.get_failure());
  // Taking the lock lets the thread that ended the event leave it, so that a fork finds the queue idle.
  const std::lock_guard lock(queue->mutex_);
}

void Queue::clear_failure(cl_int failure) {
  if (failure_ != failure) return;
  // A terminated command ends at once, while those before it may still be in an asynchronous stream.
  while (retire_some()) {
  }
  const std::lock_guard lock(retire_mutex_);
  failure_.compare_exchange_strong(failure, CL_SUCCESS);
}

void Queue::end_user_event(Event& event, cl_int status) {
  const Ref<Event> alive(event);
  ReadyTasks ready;
  pass_on(event, event.end(status, {}), ready);
}

}  // namespace weft
