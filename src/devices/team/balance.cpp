#include "devices/team/balance.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <utility>

namespace weft::team {
namespace {

constexpr size_t home_alone = 0, all = 1;
constexpr size_t kept_costs = 5, kept_stints = 15;
constexpr unsigned most_trial_runs = 24;
/// For each second that a trial lost, the best lineup runs this long before the next.
constexpr double patience = 25;
/// Roughly, for a member to compile a kernel.
constexpr double start_seconds = 0.02;
/// Timing means waiting for the launch, which shorter ones would feel, so those are timed only now and then.
constexpr double always_timed_seconds = 500e-6;
constexpr int64_t untimed_milliseconds = 5;

/// Quick enough to read for the briefest launches.
int64_t coarse_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

void keep(std::deque<double>& costs, double cost, size_t most) {
  costs.push_back(cost);
  if (costs.size() > most) costs.pop_front();
}

/// The lower of two in the middle, as noise only ever adds time. 0 for none.
double median(const std::deque<double>& costs) {
  std::vector<double> sorted(costs.begin(), costs.end());
  std::ranges::sort(sorted);
  return sorted.empty() ? 0 : sorted[(sorted.size() - 1) / 2];
}

/// Drops all but the latest costs if those show that a member's speed has changed.
void forget_the_outdated(std::span<std::deque<double>> members) {
  constexpr std::ptrdiff_t latest = 3;
  const auto has_changed = [](const std::deque<double>& seen) {
    const auto [least, most] = std::minmax_element(seen.end() - latest, seen.end());
    return *least > 1.7 * median(seen) || 1.7 * *most < median(seen);
  };
  if (std::ssize(members[0]) <= latest || std::ranges::none_of(members, has_changed)) return;
  for (std::deque<double>& seen : members) seen.erase(seen.begin(), seen.end() - latest);
}

/// Each member's usual cost, drawn towards their mean by as much as chance may have put it off. Cuts that followed
/// chance would add their own error to it.
std::vector<double> credible_costs(std::span<const std::deque<double>> members) {
  std::vector<double> costs;
  std::deque<double> jumps;
  for (const std::deque<double>& seen : members) {
    costs.push_back(median(seen));
    for (size_t i = 1; i < seen.size(); ++i) jumps.push_back(std::abs(seen[i] - seen[i - 1]));
  }
  const double mean = std::reduce(costs.begin(), costs.end()) / static_cast<double>(costs.size());
  const double doubt = 2.5 * median(jumps) / std::sqrt(static_cast<double>(members[0].size()));
  for (double& cost : costs) cost = std::clamp(mean, cost - doubt, cost + doubt);
  return costs;
}

std::vector<double> fractions(std::vector<double> parts) {
  const double sum = std::reduce(parts.begin(), parts.end());
  for (double& part : parts) part /= sum;
  return parts;
}

}  // namespace

double Balance::Candidate::cost() const { return median(costs); }

bool Balance::Candidate::is_settled() const {
  return !costs.empty() && imbalance == 0 && (lineup.members.size() == 1 || costs.size() >= 3);
}

Balance::Balance(std::span<const Member> members, const std::vector<size_t>& alike)
    : members_(members), speeds_(members.size()) {
  add({home});
  add(alike);
  // Fewer members cost less to keep in step.
  std::vector<size_t> fastest = alike;
  std::ranges::sort(fastest, {}, [&](size_t member) { return std::pair(-members[member].speed, member); });
  for (size_t count = alike.size() / 2; count > 1; count /= 2) add({fastest.begin(), fastest.begin() + count});
  for (const size_t member : alike) {
    if (member != home && members[member].kind == member) add({member});
  }
}

void Balance::add(const std::vector<size_t>& members) {
  std::vector<double> speeds;
  for (const size_t member : members) speeds.push_back(members_[member].speed);
  candidates_.push_back({{members, fractions(speeds)}});
}

double Balance::guessed_speed(const Candidate& candidate) const {
  double speed = 0;
  for (const size_t member : candidate.lineup.members) speed += members_[member].speed;
  return speed;
}

double Balance::move_seconds(const Candidate& candidate, double bytes) const {
  double seconds = 0;
  for (size_t i = 0; i < candidate.lineup.members.size(); ++i) {
    const size_t member = candidate.lineup.members[i];
    if (member != home) seconds += bytes * candidate.lineup.weights[i] * members_[member].seconds_per_byte;
  }
  return seconds;
}

std::optional<size_t> Balance::due(double items, double bytes) const {
  const Candidate& best = candidates_[best_];
  for (size_t i = 0; i < candidates_.size() && best.is_settled(); ++i) {
    const Candidate& other = candidates_[i];
    if (i == best_ || other.credit < std::max(other.price, start_seconds)) continue;
    if (other.price != 0) return i;
    const double hoped = hoped_cost(i);
    const double cost = hoped != 0 ? hoped : best.cost() * guessed_speed(best) / guessed_speed(other);
    const double loss = 2 * items * std::max(cost - best.cost(), 0.0);  // A trial has two runs at least.
    if (other.credit > 2 * move_seconds(other, bytes) + patience * loss) return i;
  }
  return {};
}

void Balance::plan_timing(double items) {
  const Candidate& best = candidates_[best_];
  const bool is_brief = best.costs.size() == kept_costs && best.cost() * items < always_timed_seconds;
  untimed_until_ = !trial_ && best_ == home_alone && is_brief ? coarse_milliseconds() + untimed_milliseconds : 0;
}

bool Balance::is_routine() const { return coarse_milliseconds() < untimed_until_; }

Balance::Turn Balance::next(double items, double bytes) {
  if (is_routine()) {
    ++untimed_;
    return {home_alone, {}, false};
  }
  const std::lock_guard lock(mutex_);
  bytes_ = bytes;
  earn(untimed_.exchange(0) * candidates_[best_].cost() * items);
  if (const std::optional<size_t> index = trial_ ? std::nullopt : due(items, bytes)) {
    Candidate& candidate = candidates_[*index];
    // Members that are new to a kernel need time to find its best code, and their part of the range.
    const bool has_newcomers = candidate.price == 0 && (best_ == home_alone || *index == all);
    trial_ = {*index, candidate.credit / (has_newcomers ? 2 : patience)};
    candidate.costs.clear();
    candidate.stints.clear();
    candidate.imbalance = 0;
    candidate.is_warm = candidates_[best_].is_warm = false;
  }
  const size_t index = trial_ ? trial_->index : best_;
  return {index, candidates_[index].lineup};
}

/// What a lineup would cost if its members lost no time to one another. 0 if one of them has never been timed.
double Balance::hoped_cost(size_t index) const {
  const double alone = candidates_[home_alone].cost();
  if (index == home_alone) return home_cost_ != 0 ? std::min(alone, home_cost_) : alone;
  double speed = 0;
  for (const size_t member : candidates_[index].lineup.members) {
    const size_t kind = members_[member].kind;
    const double own = std::max(speeds_[kind], kind == home && alone != 0 ? 1 / alone : 0);
    if (own == 0) return 0;
    speed += own;
  }
  return 1 / speed;
}

/// The lineups with hope share the time. One that was once quicker than the best is now has its trial sooner.
void Balance::earn(double seconds) {
  const double cost = candidates_[best_].cost();
  const auto has_hope = [&](size_t index) { return index != best_ && hoped_cost(index) < 1.2 * cost; };
  double hopefuls = 0;
  for (size_t i = 0; i < candidates_.size(); ++i) hopefuls += has_hope(i) ? 1 : 0;
  for (size_t i = 0; i < candidates_.size(); ++i) {
    Candidate& other = candidates_[i];
    const bool was_quicker = !other.costs.empty() && other.cost() < 0.9 * cost;
    const bool is_first = i == all && other.price == 0;
    other.credit += seconds * (was_quicker ? 10 : is_first ? 1 : has_hope(i) ? 1 / hopefuls : 0.125);
  }
}

void Balance::report(const Turn& turn, const Measure& measure) {
  const std::lock_guard lock(mutex_);
  Candidate& candidate = candidates_[turn.index];
  const bool is_divided = turn.lineup.members.size() > 1;
  if (is_divided) refusal_.clear();
  const bool was_warm = std::exchange(candidate.is_warm, true);
  if (was_warm) keep(candidate.costs, measure.seconds / measure.items, kept_costs);
  const auto had_steps = [](const Stint& stint) { return stint.steps != 0; };
  if (!std::ranges::all_of(measure.stints, had_steps)) {
    candidate.imbalance = 0;
  } else if (was_warm && is_divided) {
    rebalance(candidate, measure);
  }
  if (trial_ && trial_->index == turn.index) {
    judge(measure);
  } else if (was_warm) {
    earn(measure.seconds);
  }
  plan_timing(measure.items);
}

/// Moves the cuts once the time lost by not doing so would have paid for moving the data.
void Balance::rebalance(Candidate& candidate, const Measure& measure) {
  Lineup& lineup = candidate.lineup;
  std::vector<Stint> stints = measure.stints;
  candidate.stints.resize(stints.size());
  double steps = 0;
  for (const Stint& stint : stints) steps += static_cast<double>(stint.steps);
  for (size_t i = 0; i < stints.size(); ++i) {
    keep(candidate.stints[i], stints[i].seconds / measure.items, kept_stints);
  }
  forget_the_outdated(candidate.stints);
  const std::vector<double> costs = credible_costs(candidate.stints);
  for (size_t i = 0; i < stints.size(); ++i) {
    stints[i].seconds = costs[i] * measure.items;
    stints[i].kind = members_[lineup.members[i]].kind;
    if (lineup.members[i] == home)
      home_cost_ = median(candidate.stints[i]) * steps / static_cast<double>(stints[i].steps);
  }
  Recut better = recut(stints, candidate.former_cuts);
  const double step_items = measure.items / steps;
  for (size_t i = 0; i < stints.size(); ++i) speeds_[stints[i].kind] = better.speeds[i] * step_items;
  // The parts of one launch have different data anyway.
  if (!measure.is_part) {
    if (candidate.stints[0].size() < 2) return;
    const double seconds = candidate.cost() * measure.items;
    candidate.imbalance = better.saved_seconds < 0.015 * seconds ? 0 : candidate.imbalance + better.saved_seconds;
    if (candidate.imbalance == 0 && candidate.stints[0].size() >= kept_costs) candidate.former_cuts.clear();
    if (candidate.imbalance <= 0.15 * seconds + 3 * better.moved * move_seconds(candidate, bytes_)) return;
    candidate.is_warm = false;
    candidate.costs = {std::max(seconds - better.saved_seconds, seconds / 100) / measure.items};
    candidate.former_cuts = std::move(better.former);
  }
  lineup.weights = std::move(better.weights);
  candidate.stints.clear();
  candidate.imbalance = 0;
}

void Balance::judge(const Measure& measure) {
  Trial& trial = *trial_;
  const Candidate &challenger = candidates_[trial.index], &best = candidates_[best_];
  // The very first run compiles.
  if (++trial.runs > 1 || challenger.price != 0) trial.loss += measure.seconds - best.cost() * measure.items;
  const double way_back = move_seconds(challenger, measure.bytes) + move_seconds(best, measure.bytes);
  const bool is_far_behind =
      challenger.price != 0 && challenger.costs.size() >= 3 && challenger.cost() > 2 * best.cost();
  if (challenger.costs.size() >= 3 && challenger.cost() < 0.97 * best.cost()) {
    const double gain = (best.cost() - challenger.cost()) * measure.items;
    end_trial(std::exchange(best_, trial.index), 2 * (gain + way_back));
  } else if (is_far_behind || trial.runs >= most_trial_runs ||
             (trial.loss > trial.budget && challenger.cost() >= 0.97 * best.cost())) {
    end_trial(trial.index, trial.loss + way_back);
  }
}

void Balance::end_trial(size_t loser, double loss) {
  Candidate& candidate = candidates_[loser];
  candidate.price = std::max({patience * loss, 2 * candidate.price, start_seconds});
  candidate.credit = 0;
  trial_.reset();
}

Balance::Turn Balance::refuse(const Turn& turn, std::string why) {
  const std::lock_guard lock(mutex_);
  if (turn.lineup.members.size() > 1) refusal_ = std::move(why);
  candidates_[turn.index].costs.clear();
  end_trial(turn.index, 0);
  if (best_ == turn.index) best_ = home_alone;
  return {home_alone, candidates_[home_alone].lineup};
}

std::string Balance::reason() {
  const std::lock_guard lock(mutex_);
  if (!refusal_.empty()) return refusal_;
  if (trial_) return "to time it there";
  return candidates_[all].price == 0 ? "it has not run long enough to repay dividing" : "that is quicker";
}

Balance::Turn Balance::everyone() {
  const std::lock_guard lock(mutex_);
  return {all, candidates_[all].lineup};
}

bool Balance::repays_division(const Measure& sample, double items, double bytes, unsigned waiting) {
  const std::lock_guard lock(mutex_);
  Candidate &alone = candidates_[home_alone], &together = candidates_[all];
  const double cost = sample.seconds / sample.items;
  const double gain = cost * items * (1 - guessed_speed(alone) / guessed_speed(together));
  // Where one member does nearly all the work, a wrong guess at the others' speed loses more than a right one gains.
  if (gain < cost * items / 4 || gain < always_timed_seconds) return false;
  if (gain * (1 + waiting) < start_seconds + 2 * move_seconds(together, bytes)) return false;
  alone.costs = {cost};
  best_ = all;
  end_trial(home_alone, 2 * gain + move_seconds(together, bytes));
  return true;
}

}  // namespace weft::team
