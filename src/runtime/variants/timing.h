#pragma once

#include <chrono>
#include <cstdint>

namespace weft {

using Nanoseconds = std::chrono::duration<double, std::nano>;

struct Timing {
  Nanoseconds elapsed{};
  Nanoseconds busy{};     // Summed over the threads.
  unsigned launches = 1;  // How many it stands for, where only some are timed.
  uint64_t slab_of = 0;   // For a slab, the work-items of all that it was cut from.
  uint64_t share = 0;     // For a share, or a slab of one, its work-items.
};

/// How long this thread has waited for compiles in all, in nanoseconds. Profiling leaves that out of a launch's time.
inline thread_local uint64_t time_lost_to_compiles = 0;

}  // namespace weft
