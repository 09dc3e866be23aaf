// Forks at awkward moments.
#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "allocations.h"
#include "api/calls.h"

namespace weft::test {
namespace {

constexpr size_t shared_fill = 4 << 20;  // Enough bytes to call for the workers.

/// Forks while another thread, new to the driver, is in its `nth` allocation. Says if it made that many.
bool child_works_after_fork_at(long nth, bool& was_reached) {
  static std::atomic<bool> may_fork = false;
  at_chosen_call = [] {
    may_fork = true;
    usleep(5000);  // The fork may be waiting for this thread, which therefore cannot wait for the fork.
    return true;
  };
  const std::jthread other([&] {
    calls_to_chosen = nth;
    fills_a_buffer(new_context(), shared_fill);
    was_reached = std::exchange(calls_to_chosen, 0) == 0;
    may_fork = true;
  });
  while (!may_fork) std::this_thread::yield();
  return holds_in_fork([&] { return fills_a_buffer(new_context(), shared_fill); });
}

TEST(Fork, DuringAnotherThreadsFirstCallsLeavesTheChildAbleToWork) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD();
  device();
  void* shared = mmap(nullptr, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  bool& was_reached = *new (shared) bool(true);
  long nth = 1;
  for (; was_reached; ++nth) {
    ASSERT_TRUE(holds_in_fork([&] { return child_works_after_fork_at(nth, was_reached); })) << nth;
  }
  EXPECT_GT(nth, 5);
}

}  // namespace
}  // namespace weft::test
