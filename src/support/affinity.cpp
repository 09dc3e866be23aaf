#include "support/affinity.h"

#include <sched.h>

#include <algorithm>
#include <cerrno>

namespace weft {

std::vector<unsigned> get_thread_affinity(pid_t thread_id) {
  constexpr size_t max_set_count = 64;
  std::vector<cpu_set_t> mask(1);
  while (sched_getaffinity(thread_id, std::span(mask).size_bytes(), mask.data()) != 0) {
    if (errno != EINVAL || mask.size() == max_set_count) return {};
    mask.resize(2 * mask.size());
  }
  std::vector<unsigned> processors;
  for (unsigned i = 0; i < mask.size() * CPU_SETSIZE; ++i) {
    if (CPU_ISSET(i % CPU_SETSIZE, &mask[i / CPU_SETSIZE])) processors.push_back(i);
  }
  return processors;
}

void set_thread_affinity(std::span<const unsigned> processors) {
  if (processors.empty()) return;
  std::vector<cpu_set_t> mask(std::ranges::max(processors) / CPU_SETSIZE + 1);
  for (const unsigned processor : processors) CPU_SET(processor % CPU_SETSIZE, &mask[processor / CPU_SETSIZE]);
  sched_setaffinity(0, std::span(mask).size_bytes(), mask.data());
}

}  // namespace weft
