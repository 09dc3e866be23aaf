#pragma once

#include <string>

#include "generated/random.h"
#include "generated/type.h"

namespace weft::generated {

inline constexpr int max_group_size = 256;
inline constexpr int max_counter = 70;  // Loop counters lie in [0, max_counter].
inline constexpr int table_size = 64;
inline constexpr int counter_count = 16;
inline constexpr int sweep_per_item = 4;
inline constexpr int output_padding = 16;
inline constexpr int reduction_word_count = 16;  // At the start of the argument `flags`; the locks follow.

/// An output buffer of which each work-item owns `slots` elements.
struct Output {
  Type type;
  int slots = 1;
};

/// What a kernel's source and its launches must agree on.
///
/// The work-items lie in a box of `total` points, `w` wide and `h` high. A work-item's place in it is (x, y, z), and
/// `id` in row-major order.
struct Blueprint {
  enum class Extent {
    exact,    // The range is the box.
    offset,   // The range starts at an offset, and the kernel subtracts it.
    inside,   // The range is a part of the box.
    rounded,  // The range sticks out of the box, and the kernel tests its bounds.
  };

  bool plain_c = false;      // Uses only what host_runtime.c offers, and no approximate arithmetic.
  bool cooperative = false;  // May use local ids, local memory and barriers.
  bool modern = false;       // OpenCL C 3.0, and so may have non-uniform work-groups.
  int dimensions = 1;
  Extent extent = Extent::exact;
  std::vector<Type> palette;  // The types that its values mostly have.
  Type inputs[2];
  Output outputs[2];  // The argument `twin` is like the first, and may be the same buffer.
  Type sweep;         // Of the buffer that grid-stride loops walk.
};

Blueprint draw_blueprint(uint64_t seed);

/// The marked source of a program whose one kernel is race-free. It relies on the results that Weft defines
/// beyond OpenCL C, such as those of signed overflow and of reading an uninitialised private variable.
std::string write_program(const Blueprint& blueprint, uint64_t seed);

}  // namespace weft::generated
