#include "runtime/range_set.h"

#include <algorithm>

namespace weft {

void RangeSet::add(ByteRange range) {
  if (range.size() == 0) return;
  auto next = begin_by_end_.lower_bound(range.begin);
  if (next != begin_by_end_.end() && next->second <= range.begin && range.end <= next->first) return;
  for (; next != begin_by_end_.end() && next->second <= range.end; next = begin_by_end_.erase(next)) {
    range = {std::min(range.begin, next->second), std::max(range.end, next->first)};
  }
  begin_by_end_.emplace_hint(next, range.end, range.begin);
}

void RangeSet::remove(ByteRange range) {
  if (range.size() == 0) return;
  auto next = begin_by_end_.upper_bound(range.begin);
  while (next != begin_by_end_.end() && next->second < range.end) {
    if (next->second < range.begin) begin_by_end_.emplace_hint(next, range.begin, next->second);
    if (next->first > range.end) {
      next->second = range.end;
      return;
    }
    next = begin_by_end_.erase(next);
  }
}

std::vector<ByteRange> RangeSet::within(ByteRange range) const {
  std::vector<ByteRange> parts;
  for (auto next = begin_by_end_.upper_bound(range.begin); next != begin_by_end_.end() && next->second < range.end;
       ++next) {
    parts.push_back({std::max(range.begin, next->second), std::min(range.end, next->first)});
  }
  return parts;
}

std::vector<ByteRange> RangeSet::gaps(ByteRange range) const {
  std::vector<ByteRange> parts;
  for (auto next = begin_by_end_.upper_bound(range.begin); next != begin_by_end_.end() && next->second < range.end;
       ++next) {
    if (range.begin < next->second) parts.push_back({range.begin, next->second});
    range.begin = next->first;
  }
  if (range.begin < range.end) parts.push_back(range);
  return parts;
}

}  // namespace weft
