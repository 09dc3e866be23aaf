// Ways for a thread to wait: spinning for a moment, and sleeping on a word.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "runtime/host.h"
#include "support/clock.h"

namespace weft {

/// About what a sleep and a wake-up cost, which is the most that spinning can save.
inline constexpr uint64_t spin_nanoseconds = 100'000;

inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

/// False if the time ran out first.
template <class Condition>
bool spin_until(Condition holds, uint64_t nanoseconds = spin_nanoseconds) {
  if (holds()) return true;
  for (const uint64_t deadline = now() + nanoseconds; now() < deadline;) {
    for (int i = 0; i < 8; ++i) {
      relax();
      if (holds()) return true;
    }
  }
  return false;
}

/// Sleeps unless the word has changed from `seen`. May return early.
inline void sleep_on(const std::atomic<int32_t>& word, int32_t seen) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, nullptr);
}

inline void wake_sleepers(const std::atomic<int32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

/// A mutex for short holds: it spins before it sleeps, and costs one atomic operation each way.
class BriefMutex {
 public:
  void lock() {
    if (try_lock() || spin_until([&] { return state_.load(std::memory_order_relaxed) == free && try_lock(); }, 5000)) {
      return;
    }
    while (state_.exchange(contended, std::memory_order_acquire) != free) sleep_on(state_, contended);
  }

  void unlock() {
    if (state_.exchange(free, std::memory_order_release) == contended) wake_sleepers(state_);
  }

 private:
  static constexpr int32_t free = 0, held = 1, contended = 2;

  bool try_lock() {
    int32_t expected = free;
    return state_.compare_exchange_strong(expected, held, std::memory_order_acquire);
  }

  std::atomic<int32_t> state_{free};
};

}  // namespace weft
