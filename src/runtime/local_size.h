#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace weft {

/// A local size up to `most` that divides the global size: a power of two unless that would be small.
inline uint64_t largest_divisor(uint64_t number, uint64_t most) {
  if (number <= most) return number;
  const uint64_t power_of_two = std::min(number & -number, std::bit_floor(most));
  if (power_of_two >= 16) return power_of_two;
  while (number % most != 0) --most;
  return most;
}

}  // namespace weft
