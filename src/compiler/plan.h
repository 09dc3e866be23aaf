#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::compiler {

/// How a variant runs its work-items. No field changes a result.
///
/// On a GPU a tile is the work of one thread. Its lanes run along x, its rows along y or, with `along=z`, along z,
/// and `chunk` is how many times inner loops are unrolled.
struct Plan {
  enum Along : uint32_t { x, y, z, linear };
  enum Spread : uint32_t { adjacent, strided, groups };

  uint32_t lanes = 1;     // Work-items in a row of a tile. 1 keeps the kernel's own vectors.
  uint32_t rows = 1;      // Rows of a tile, in the next dimension.
  uint32_t along = x;     // The dimension that lanes run along; `linear` follows the local linear id.
  uint32_t interior = 0;  // 1 adds a version without bounds tests, for the tiles that need none.
  uint32_t unroll = 0;    // 1 unrolls generously, barrier loops too.
  uint32_t chunk = 0;     // If not 0, the main loop runs this many iterations for a block of work-items at a time.
  uint32_t block = 0;     // If not 0, all rows of a strip this many work-items wide run before the next strip.
  uint32_t stream = 0;    // 1 writes around the caches to buffers that the kernel does not read.
  uint32_t defer = 0;     // 1 sums atomic updates in a table of the thread's own, where nothing reads their results.
  uint32_t plain = 0;     // 1 is the reference: as little analysis and optimisation as will run.

  // On a GPU only.
  uint32_t spread = adjacent;  // A tile's lanes are neighbours, a row of threads apart, or in neighbouring work-groups.
  uint32_t width = 0, height = 0;  // Of a block of threads, where that need not be a work-group.

  /// "lanes=16,rows=4,along=x". Fields at their defaults are left out.
  std::string to_text() const;

  /// This plan with the fields that `text` names replaced; "plain" is short for "plain=1".
  /// Throws weft::Error for an unknown field or value.
  Plan with(std::string_view text) const;

  bool operator==(const Plan&) const = default;
};

template <class Archive>
void transfer(Archive& archive, Plan& p) {
  archive(p.lanes, p.rows, p.along, p.interior, p.unroll, p.chunk, p.block, p.stream, p.defer, p.plain, p.spread,
          p.width, p.height);
}

}  // namespace weft::compiler
