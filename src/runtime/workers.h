// The process's worker threads. They start when first needed, spin briefly when idle and then sleep, and start anew
// in a forked child.
#pragma once

#include <cstddef>
#include <functional>

namespace weft::workers {

inline constexpr size_t stack_bytes = size_t{64} << 20;

/// Something for one worker to do.
struct Work {
  virtual void run() noexcept = 0;

  /// Who may `reclaim` it; null if only a worker may run it.
  const void* owner = nullptr;
  Work* next_posted = nullptr;

 protected:
  ~Work() = default;
};

void post(Work& work);

/// Takes back posted work of this owner that no worker has begun, if there is some near the front.
Work* reclaim(const void* owner);

/// Calls `run(context, seat)` on this thread and on up to `threads - 1` workers, each with its own seat below `seats`,
/// and returns when every call that began has ended. No call begins once one has ended.
void share(void (*run)(void* context, unsigned seat), void* context, unsigned threads, unsigned seats);

/// Calls `piece` once for each index below `count`, on up to `threads` threads.
void for_each_piece(size_t count, unsigned threads, const std::function<void(size_t)>& piece);

/// Whether one more thread could spin without taking a processor from a worker.
bool processor_is_free();

/// Runs a job that mostly sleeps, on a thread that is not one of the workers.
void run_aside(std::function<void()> job);

/// How many forks lie between the process that loaded Weft and this one.
unsigned generation();

}  // namespace weft::workers
