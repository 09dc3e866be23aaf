// Guards for the first use of a function's static object, which survive a fork.
//
// The C++ library's guards leave a child waiting for a thread that only its parent has. These name the process that is
// making the object, so a child makes it again. The linker sends the calls here; see --wrap in CMakeLists.txt.

#include "runtime/waiting.h"

namespace weft {

/// The ABI gives a guard eight bytes, and fixes only the meaning of the first.
struct StaticGuard {
  std::atomic<bool> is_made;
  std::atomic<int32_t> maker;
};
static_assert(sizeof(StaticGuard) == 8);

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __wrap___cxa_guard_abort(StaticGuard* guard) {
  guard->maker.store(0);
  wake_sleepers(guard->maker);
}

void __wrap___cxa_guard_release(StaticGuard* guard) {
  guard->is_made.store(true);
  __wrap___cxa_guard_abort(guard);
}

/// Whether the caller is to make the object.
int __wrap___cxa_guard_acquire(StaticGuard* guard) {
  const int32_t process = getpid();
  while (guard->maker.exchange(process) == process) sleep_on(guard->maker, process);
  if (!guard->is_made.load()) return 1;
  __wrap___cxa_guard_abort(guard);
  return 0;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace weft
