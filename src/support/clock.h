#pragma once

#include <chrono>
#include <cstdint>

namespace weft {

/// Nanoseconds on the clock that host timers, device timers, profiling and the journal share.
inline uint64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace weft
