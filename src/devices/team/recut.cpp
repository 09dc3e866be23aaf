#include "devices/team/recut.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace weft::team {
namespace {

std::vector<double> speeds_of(std::span<const Stint> stints) {
  std::map<size_t, Stint> kinds;
  for (const Stint& stint : stints) {
    kinds[stint.kind].steps += stint.steps;
    kinds[stint.kind].seconds += stint.seconds;
  }
  std::vector<double> speeds;
  for (const Stint& stint : stints) {
    speeds.push_back(static_cast<double>(kinds[stint.kind].steps) / kinds[stint.kind].seconds);
  }
  return speeds;
}

/// The work along a range, taken to be spread evenly within each stint.
class Terrain {
 public:
  Terrain(std::span<const Stint> stints, std::span<const double> speeds) {
    for (size_t i = 0; i < stints.size(); ++i) {
      cuts_.push_back(cuts_.back() + static_cast<double>(stints[i].steps));
      densities_.push_back(stints[i].seconds * speeds[i] / static_cast<double>(stints[i].steps));
    }
  }

  double cut(size_t index) const { return cuts_[index]; }

  double overlap(size_t stint, double begin, double end) const {
    return std::max(std::min(end, cuts_[stint + 1]) - std::max(begin, cuts_[stint]), 0.0);
  }

  double work(double begin, double end) const {
    double sum = 0;
    for (size_t i = 0; i < densities_.size(); ++i) sum += densities_[i] * overlap(i, begin, end);
    return sum;
  }

  /// Where an inner cut goes to have this much work before it. A cheap stint may be dear at its edge, so the ground
  /// ahead counts as no cheaper than that behind.
  double moved_cut(size_t index, double wanted) const {
    double position = cuts_[index], left = wanted - work(0, position);
    const bool is_forward = left > 0;
    const double behind = densities_[is_forward ? index - 1 : index];
    left = std::abs(left);
    for (size_t i = is_forward ? index : index - 1; i < densities_.size(); is_forward ? ++i : --i) {
      const double density = std::max(densities_[i], behind);
      const double length = std::min(left / density, cuts_[i + 1] - cuts_[i]);
      position += is_forward ? length : -length;
      left -= length * density;
    }
    return position;
  }

 private:
  std::vector<double> cuts_{0}, densities_;
};

/// Where the last move showed the work to be denser than this one supposes, this one is shorter.
double tempered(double move, Cut cut, Cut former) {
  const double density = (cut.surplus - former.surplus) / (cut.position - former.position);
  if (cut.position == former.position || density <= 0) return move;
  return std::copysign(std::clamp(std::abs(cut.surplus) / density, std::abs(move) / 4, std::abs(move)), move);
}

}  // namespace

Recut recut(std::span<const Stint> stints, std::span<const Cut> former) {
  const std::vector<double> speeds = speeds_of(stints);
  const Terrain terrain(stints, speeds);
  const double steps = terrain.cut(stints.size());
  const double work = terrain.work(0, steps), even_seconds = work / std::reduce(speeds.begin(), speeds.end());
  Recut result{.moved = 1, .speeds = speeds};
  double begin = 0, wanted = 0, longest = 0;
  for (size_t i = 0; i < stints.size(); ++i) {
    wanted += even_seconds * speeds[i];
    const auto later = static_cast<double>(stints.size() - 1 - i);
    double end = steps;
    if (later != 0) {
      const Cut cut{terrain.cut(i + 1) / steps, (terrain.work(0, terrain.cut(i + 1)) - wanted) / work};
      result.former.push_back(cut);
      double move = terrain.moved_cut(i + 1, wanted) - terrain.cut(i + 1);
      if (!former.empty()) move = tempered(move / steps, cut, former[i]) * steps;
      end = std::clamp(std::round(terrain.cut(i + 1) + move), begin + 1, steps - later);
    }
    result.weights.push_back((end - begin) / steps);
    result.moved -= terrain.overlap(i, begin, end) / steps;
    longest = std::max(longest, terrain.work(begin, end) / speeds[i]);
    begin = end;
  }
  result.saved_seconds = std::ranges::max(stints, {}, &Stint::seconds).seconds - longest;
  return result;
}

}  // namespace weft::team
