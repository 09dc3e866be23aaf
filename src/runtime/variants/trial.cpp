#include "runtime/variants/trial.h"

#include <algorithm>

namespace weft {
namespace {

/// Noise only ever adds time, so a low quantile is steadier than the median.
double typical(std::vector<double> rates) {
  const auto quartile = rates.begin() + static_cast<std::ptrdiff_t>(rates.size() / 4);
  std::ranges::nth_element(rates, quartile);
  return *quartile;
}

}  // namespace

/// Work-items may differ in cost, and in the plan that suits them, so a win must not rest on an unfair sample.
std::optional<bool> Trial::add(bool is_challenger, const Timing& timing, double work) {
  const double seconds = std::chrono::duration<double>(timing.elapsed).count();
  Side& side = sides_[is_challenger ? 1 : 0];
  side.rates.push_back(seconds / work);
  side.seconds += seconds;
  side.work += work;
  least_share_ = std::min(least_share_, timing.share);
  most_share_ = std::max(most_share_, timing.share);
  slabs_ += timing.slab_of != 0 ? 1 : 0;
  const std::optional<bool> has_won = verdict();
  if (has_won != true) return has_won;
  const auto& [holder, challenger] = sides_;
  const bool is_mixed = slabs_ != 0 && slabs_ != holder.rates.size() + challenger.rates.size();
  if (is_mixed || most_share_ - least_share_ > most_share_ / 16) {
    *this = {};
    return {};
  }
  if (slabs_ == 0) return true;
  if (holder.work + challenger.work < static_cast<double>(timing.slab_of) && holder.seconds < 0.5) return {};
  return challenger.seconds / challenger.work < holder.seconds / holder.work;
}

std::optional<bool> Trial::verdict() const {
  const auto& [holder, challenger] = sides_;
  const size_t runs = std::min(holder.rates.size(), challenger.rates.size());
  if (runs == 0) return {};
  const double ratio = typical(challenger.rates) / typical(holder.rates), seconds = holder.seconds + challenger.seconds;
  const bool is_long = seconds > 0.01;
  if (ratio > 2 && (is_long || runs >= 3)) return false;
  if ((ratio > 1.15 || ratio < 0.8) && runs >= (is_long ? 2 : 6)) return ratio < 1;
  if (runs >= 30 || (runs >= 5 && seconds > 0.03)) return ratio < 0.97;
  return {};
}

}  // namespace weft
