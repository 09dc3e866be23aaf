#include "runtime/callbacks.h"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>

#include "runtime/event.h"
#include "runtime/workers.h"
#include "support/error.h"
#include "support/thread.h"

namespace weft {
namespace {

/// A callback that has run for this long is assumed to be blocked, and nothing waits for it any longer.
constexpr std::chrono::milliseconds callback_timeout(20);
/// The limit on waiting for callbacks that have not started yet.
constexpr std::chrono::seconds callback_start_timeout(1);

thread_local bool is_callback_thread = false;

/// One thread runs the callbacks in order. A second is idle, and takes over when a callback exceeds its timeout.
class CallbackDispatcher {
 public:
  /// False if there is no thread and none can be started.
  bool start() {
    const std::lock_guard lock(mutex_);
    if (thread_count_ == 0) add_thread();
    return thread_count_ != 0;
  }

  void post(EventCallbacks& callbacks) {
    const std::lock_guard lock(mutex_);
    const bool was_empty = pending_.empty();
    pending_.splice(pending_.end(), callbacks);
    if (thread_count_ == running_count_) add_thread();
    if (was_empty) posted_.notify_all();
  }

  void wait_until_idle() {
    std::unique_lock lock(mutex_);
    drained_.wait_for(lock, callback_start_timeout, [&] { return pending_.empty(); });
    drained_.wait_until(lock, deadline_, [&] { return running_count_ == 0; });
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned max_idle_thread_count = 2;
  static constexpr size_t stack_bytes = size_t{8} << 20;

  void add_thread() {
    const auto body = [](void* dispatcher) -> void* {
      static_cast<CallbackDispatcher*>(dispatcher)->run_callbacks();
      return nullptr;
    };
    if (start_thread(stack_bytes, body, this)) ++thread_count_;
  }

  void run_callbacks() {
    pthread_setname_np(pthread_self(), "weft callback");
    run_only_on(allowed_processors());
    is_callback_thread = true;
    std::unique_lock lock(mutex_);
    while (thread_count_ - running_count_ <= max_idle_thread_count) {
      if (pending_.empty()) {
        posted_.wait(lock);
      } else if (const Clock::time_point deadline = deadline_; Clock::now() < deadline) {
        posted_.wait_until(lock, deadline);
      } else {
        run_next_callback(lock);
      }
    }
    --thread_count_;
  }

  void run_next_callback(std::unique_lock<std::mutex>& lock) {
    EventCallbacks current;
    current.splice(current.end(), pending_, pending_.begin());
    const Clock::time_point deadline = deadline_ = Clock::now() + callback_timeout;
    if (++running_count_ == thread_count_ && !pending_.empty()) add_thread();
    if (pending_.empty()) drained_.notify_all();
    lock.unlock();
    const EventCallback& callback = current.front();
    callback.function(callback.event->handle(), callback.status, callback.user_data);
    current.clear();
    lock.lock();
    if (deadline_ == deadline) deadline_ = {};
    if (--running_count_ == 0 && pending_.empty()) drained_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable posted_, drained_;
  EventCallbacks pending_;
  unsigned thread_count_ = 0;
  unsigned running_count_ = 0;  // Of threads that are in a callback.
  Clock::time_point deadline_;  // Of the callback that started last; the epoch once that has returned.
};

/// Like every static object, it survives `exit`.
CallbackDispatcher& get_dispatcher() {
  static CallbackDispatcher dispatcher;
  return dispatcher;
}

/// Callbacks that are due at a fork run in the parent only, so the child constructs a new dispatcher in the same
/// memory.
[[gnu::constructor]] void register_dispatcher_fork_handler() {
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&get_dispatcher()); });
}

/// The state that `run_callback` shares with the thread that runs the callback.
class CallbackProgress {
 public:
  void run(const std::function<void()>& callback) {
    set_flag(has_started_);
    callback();
    set_flag(has_returned_);
  }

  void wait() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, callback_start_timeout, [&] { return has_started_; });
    changed_.wait_for(lock, callback_timeout, [&] { return has_returned_; });
  }

 private:
  void set_flag(bool& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_started_ = false, has_returned_ = false;
};

}  // namespace

void start_callback_thread() {
  // Callbacks that are due at exit run before the destructors of the static objects that they may use.
  [[maybe_unused]] static const int status = std::atexit(wait_for_event_callbacks);
  require(get_dispatcher().start(), CL_OUT_OF_RESOURCES, "the thread for event callbacks cannot be created");
}

void post_event_callbacks(EventCallbacks&& callbacks) noexcept { get_dispatcher().post(callbacks); }

void wait_for_event_callbacks() noexcept {
  if (!is_callback_thread) get_dispatcher().wait_until_idle();
}

void run_callback(const std::function<void()>& callback) noexcept {
  std::shared_ptr<CallbackProgress> progress;
  try {
    progress = std::make_shared<CallbackProgress>();
    workers::run_aside([progress, callback] { progress->run(callback); });
  } catch (const std::bad_alloc&) {
    return callback();  // Without memory for the job, the alternative is to lose the call.
  }
  progress->wait();
}

}  // namespace weft
