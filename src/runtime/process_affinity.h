#pragma once

#include <vector>

namespace weft {

/// The processors that the process as a whole may use, in ascending order. Never empty.
///
/// Linux has a mask only for each thread. This is the union of the main thread's mask and the calling thread's. Where
/// OpenMP binds threads, the main thread among them, it also includes the processors of OpenMP's place list.
std::vector<unsigned> get_process_affinity();

}  // namespace weft
