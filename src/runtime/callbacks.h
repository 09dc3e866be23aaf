// Threads for the application's callbacks. A callback may take a lock that the application holds during an OpenCL
// call, so none runs on the thread that made the call, and no call waits for one without a timeout.
#pragma once

#include <functional>
#include <list>

#include "runtime/object.h"

namespace weft {

class Event;

struct EventCallback {
  cl_int status;  // The status that it was registered for; once it is due, the status that it receives.
  void (*function)(cl_event, cl_int, void*);
  void* user_data;
  Ref<Event> event;  // Null until it is due.
};

/// Nodes are spliced from list to list, so that completing an event allocates nothing and cannot fail.
using EventCallbacks = std::list<EventCallback>;

/// Ensures that a thread exists for `post_event_callbacks`. Throws weft::Error if none can be started.
void start_callback_thread();

/// Callbacks start in FIFO order, each when the previous one has returned or has exceeded its timeout.
void post_event_callbacks(EventCallbacks&& callbacks) noexcept;

/// Waits, with a timeout, until every posted event callback has returned.
void wait_for_event_callbacks() noexcept;

/// Runs `callback` on another thread and waits for it with a timeout, so that a callback that does not block has
/// returned when this function does. It must own what it uses.
void run_callback(const std::function<void()>& callback) noexcept;

/// Implements the destroying delete of an object with destructor callbacks. The handle's address is not reused until
/// they have returned.
template <class T>
void destroy_after_callbacks(T* object) noexcept {
  const auto destroy = [object] {
    object->destructor_callbacks().run();
    object->~T();
    T::operator delete(static_cast<void*>(object));
  };
  if (object->destructor_callbacks().is_empty()) return destroy();
  run_callback(destroy);
}

}  // namespace weft
