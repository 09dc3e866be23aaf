#include "runtime/event.h"

#include "runtime/task.h"
#include "support/clock.h"
#include "support/error.h"

namespace weft {

Event::Event(Context& context)
    : user_context_(context), type_(CL_COMMAND_USER), generation_(workers::generation()), status_(CL_SUBMITTED) {}

Event::Event(Queue& queue, cl_command_type type)
    : queue_(queue),
      type_(type),
      generation_(workers::generation()),
      status_(CL_QUEUED),
      queued_at_(queue.profiles() ? now() : 0) {}

Event::~Event() = default;

Context& Event::context() const { return queue_ ? queue_->context() : *user_context_; }

void Event::add_callback(const EventCallback& callback) {
  start_callback_thread();
  EventCallbacks added{callback};
  const std::lock_guard lock(mutex_);
  post_due_callbacks(added);
  callbacks_.splice(callbacks_.end(), added);
}

bool Event::add_dependent(Task& task) {
  const std::lock_guard lock(mutex_);
  if (ended()) return false;
  dependents_.push_back(&task);
  ++task.awaited;
  return true;
}

void Event::start() {
  const std::lock_guard lock(mutex_);
  status_.store(CL_RUNNING, std::memory_order_release);
  post_due_callbacks(callbacks_);
}

std::vector<Task*> Event::end(cl_int status, Interval time, cl_int failure) {
  const std::lock_guard lock(mutex_);
  require(!ended(), CL_INVALID_OPERATION, "the event's status has been set already");
  time_ = time;
  failure_ = failure;
  status_.store(status);
  if (has_sleepers_.load()) wake_sleepers(status_);
  post_due_callbacks(callbacks_);
  return std::move(dependents_);
}

void Event::post_due_callbacks(EventCallbacks& callbacks) {
  EventCallbacks due;
  for (auto next = callbacks.begin(); next != callbacks.end();) {
    const auto callback = next++;
    if (callback->status < status()) continue;
    if (status() < 0) callback->status = status();
    callback->event = *this;
    due.splice(due.end(), callbacks, callback);
  }
  if (!due.empty()) post_event_callbacks(std::move(due));
}

void Event::sleep_until_ended() {
  if (workers::processor_is_free() && spin_until([&] { return ended(); })) return;
  has_sleepers_.store(true);
  for (cl_int seen = 0; (seen = status_.load()) > CL_COMPLETE;) {
    require(!queue_ || generation_ == workers::generation(), CL_OUT_OF_RESOURCES,
            "the event's command had not ended when the process forked");
    sleep_on(status_, seen);
  }
}

}  // namespace weft
