// Affinity masks of any size. A fixed cpu_set_t fails on a kernel that supports more than 1024 processors.
#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

namespace weft {

/// The processors that a thread may run on, in ascending order; empty if the thread has exited. A `thread_id` of 0
/// means the calling thread.
std::vector<unsigned> get_thread_affinity(pid_t thread_id = 0);

/// Restricts the calling thread to `processors`, as far as the system allows.
void set_thread_affinity(std::span<const unsigned> processors);

}  // namespace weft
