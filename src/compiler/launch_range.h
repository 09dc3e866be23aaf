#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace weft::compiler {

using Size3 = std::array<uint64_t, 3>;

inline uint64_t volume(const Size3& size) { return size[0] * size[1] * size[2]; }

/// A box of work-items, counted from the global offset.
struct Box {
  Size3 begin, end;

  uint64_t work_items() const { return (end[0] - begin[0]) * (end[1] - begin[1]) * (end[2] - begin[2]); }
};

/// No tile crosses an edge of a share that is a multiple of this.
inline constexpr uint64_t share_multiple = 64;
/// Nor one of these, by dimension, if its lanes follow x. A share with other edges runs group by group.
inline constexpr Size3 least_share_multiples{share_multiple, 8, 1};

/// The work-items of a launch. Dimensions past `dimensions` keep their defaults.
struct NDRange {
  uint32_t dimensions = 1;
  Size3 offset{0, 0, 0};
  Size3 global{1, 1, 1};
  Size3 local{1, 1, 1};  // As enqueued: the last group of a dimension may be smaller.

  uint64_t groups(unsigned dimension) const { return (global[dimension] + local[dimension] - 1) / local[dimension]; }
  uint64_t work_items() const { return volume(global); }
  uint64_t group_size() const { return volume(local); }
  /// The share, or without one the whole range.
  Box box(const std::optional<Box>& share) const { return share.value_or(Box{{}, global}); }
  bool operator==(const NDRange&) const = default;
};

}  // namespace weft::compiler
