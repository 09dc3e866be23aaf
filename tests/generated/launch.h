#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "generated/blueprint.h"
#include "support/opencl.h"

namespace weft::generated {

struct Launch {
  test::Range range;
  struct Scalars {  // The kernel's last arguments, in order.
    int32_t width, height, points, n, k, limit;
    uint32_t m;
    float f;
    int32_t bias, unbias;  // `id + bias` often overflows, and 2 * bias + unbias is 0 modulo 2^32.
  } scalars{};
  bool twin_is_out0 = false;
  size_t misalignment = 0;  // How many scalars the host memory of each buffer lies before an aligned address.
  uint64_t data_seed = 0;
};

std::ostream& operator<<(std::ostream& stream, const Launch& launch);

/// Launches to make one after another. Each differs from the last in one way, which a variant must notice.
std::vector<Launch> draw_launches(const Blueprint& blueprint, uint64_t seed);

/// A buffer argument's contents.
struct Array {
  std::string name;
  Type type;
  std::string bytes;
};

/// The kernel's buffer arguments, in order, filled at random.
using Memory = std::vector<Array>;
inline constexpr size_t edge_argument = 4, out0_argument = 5, twin_argument = 6;

Memory initial_memory(const Blueprint& blueprint, const Launch& launch);

/// Says where the two differ, or nothing. All NaNs count as equal.
std::string difference(const Memory& got, const Memory& expected);

}  // namespace weft::generated
