#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace weft {

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool overlaps(const ByteRange& other) const { return begin < other.end && other.begin < end; }
};

/// A set of bytes, kept as the fewest ranges.
class RangeSet {
 public:
  void add(ByteRange range);
  void remove(ByteRange range);
  bool is_empty() const { return begin_by_end_.empty(); }

  /// The parts of `range` that are in the set, in order.
  std::vector<ByteRange> within(ByteRange range) const;
  /// The parts that are not.
  std::vector<ByteRange> gaps(ByteRange range) const;

 private:
  std::map<uint64_t, uint64_t> begin_by_end_;
};

}  // namespace weft
