// The machine and the process that Weft runs in.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace weft {

/// The process's affinity when Weft first looked.
const std::vector<unsigned>& allowed_processors();

/// Holds the calling thread to these processors, as far as the system allows.
void run_only_on(std::span<const unsigned> processors);

/// How many threads can run at once, by the affinity mask and the cgroup; or WEFT_THREADS.
unsigned thread_limit();

uint64_t get_physical_memory_bytes();

/// The memory that the machine, the cgroup and WEFT_MEMORY allow.
uint64_t memory_limit();

/// The first line of a file of the kernel's; empty if there is none.
std::string first_line(const std::string& path);

/// The size of the outermost data cache.
uint64_t last_cache_bytes();

}  // namespace weft
