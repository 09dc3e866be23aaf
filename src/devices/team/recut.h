#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace weft::team {

/// One member's run of a range that can be cut at whole steps, and how long it took.
struct Stint {
  uint64_t steps = 0;
  double seconds = 0;
  size_t kind = 0;
};

/// Where two stints met, and how much work too many lay before that. Both are fractions of the whole.
struct Cut {
  double position = 0, surplus = 0;
};

struct Recut {
  std::vector<double> weights;  // Fractions of the range.
  double saved_seconds = 0;     // By the member that ends last.
  double moved = 0;             // The fraction of the range that changes hands.
  std::vector<double> speeds;   // In steps a second, over all the members of each one's kind.
  std::vector<Cut> former;      // The cuts that it replaces.
};

/// Cuts the range again, so that its stints end closer together. Each had a step at least, and keeps one.
///
/// Members of one kind are taken to be equally quick, so what differs among them is the cost of their parts of the
/// range. Where that is untrue, the cuts still move the right way, and it takes a few more rounds. `former`
/// comes from the round that made these stints, if there was one.
Recut recut(std::span<const Stint> stints, std::span<const Cut> former);

}  // namespace weft::team
