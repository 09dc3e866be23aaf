#pragma once

#include <array>
#include <optional>
#include <vector>

#include "runtime/variants/timing.h"

namespace weft {

/// Decides from timed runs whether a challenger is quicker than the variant in use.
class Trial {
 public:
  /// Turns go challenger, holder, holder, challenger, so that neither gets all of a program's odd launches.
  bool next_is_challenger() { return (turns_++ + 1) % 4 < 2; }

  bool has_timed_challenger() const { return !sides_[1].rates.empty(); }

  /// Notes a run. Once the verdict is in, returns whether the challenger has won.
  std::optional<bool> add(bool is_challenger, const Timing& timing, double work);

 private:
  struct Side {
    std::vector<double> rates;
    double seconds = 0, work = 0;
  };

  std::optional<bool> verdict() const;

  std::array<Side, 2> sides_;  // The holder's, then the challenger's.
  uint64_t least_share_ = UINT64_MAX, most_share_ = 0;
  size_t slabs_ = 0;
  unsigned turns_ = 0;
};

}  // namespace weft
