#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "devices/team/member.h"
#include "devices/team/recut.h"

namespace weft::team {

/// Some members, and the fraction of a launch that each takes.
struct Lineup {
  std::vector<size_t> members;
  std::vector<double> weights;
};

/// What a launch, or a part of one, cost.
struct Measure {
  double items = 0;
  double seconds = 0;         // Moving data included.
  double bytes = 0;           // That it may write.
  std::vector<Stint> stints;  // For each of the lineup's members, from when the data had been sent.
  bool is_part = false;
};

/// Finds the quickest lineup for one kernel's launches of one size. Thread-safe.
///
/// Lineups are timed on the program's own launches, with the moves that they cause. The best one runs, and the time
/// that it takes pays for trials of the others, which are therefore a small and shrinking part of the whole.
class Balance {
 public:
  struct Turn {
    size_t index;
    Lineup lineup;
    bool is_timed = true;
  };

  /// `alike` begins with the home.
  Balance(std::span<const Member> members, const std::vector<size_t>& alike);

  /// True only once.
  bool take_first() { return !has_begun_ && !has_begun_.exchange(true); }

  /// Whether `next` would give the home, untimed.
  bool is_routine() const;

  /// `bytes` is the size of the launch's buffers.
  Turn next(double items, double bytes);
  void report(const Turn& turn, const Measure& measure);
  /// The lineup cannot run the launch. Gives the home's turn instead.
  Turn refuse(const Turn& turn, std::string why);

  /// Why launches are not being divided.
  std::string reason();

  /// The lineup of all the members.
  Turn everyone();
  /// The home has run a sample of a first launch. Whether `everyone` should run the rest, and be the best for now.
  /// `waiting` more launches are in queues.
  bool repays_division(const Measure& sample, double items, double bytes, unsigned waiting);

 private:
  struct Candidate {
    Lineup lineup;
    std::deque<double> costs;                // The latest, in seconds a work-item.
    std::vector<std::deque<double>> stints;  // The same for each member's share, since the weights last changed.
    std::vector<Cut> former_cuts;
    bool is_warm = false;  // Its last launch left the data and the code in place.
    double credit = 0;     // Seconds that others have run since its last trial.
    double price = 0;      // The credit that its next trial needs; 0 before the first.
    double imbalance = 0;  // Seconds lost to its weights.

    double cost() const;
    /// Whether its cost is known, and not about to fall with a shift of the weights.
    bool is_settled() const;
  };

  void add(const std::vector<size_t>& members);
  double guessed_speed(const Candidate& candidate) const;
  double move_seconds(const Candidate& candidate, double bytes) const;
  std::optional<size_t> due(double items, double bytes) const;
  void plan_timing(double items);
  double hoped_cost(size_t index) const;
  void earn(double seconds);
  void rebalance(Candidate& candidate, const Measure& measure);
  void judge(const Measure& measure);
  void end_trial(size_t loser, double loss);

  const std::span<const Member> members_;
  std::atomic<bool> has_begun_ = false;
  std::mutex mutex_;
  std::vector<Candidate> candidates_;  // The home alone, then everyone.
  size_t best_ = 0;
  struct Trial {
    size_t index;
    double budget;
    double loss = 0;
    unsigned runs = 0;
  };
  std::optional<Trial> trial_;
  std::atomic<unsigned> untimed_ = 0;
  std::atomic<int64_t> untimed_until_ = 0;  // In milliseconds.
  std::vector<double> speeds_;  // Work-items a second, by kind, as last seen in a divided launch; 0 before that.
  double home_cost_ = 0;        // Of a work-item in the home's last share.
  double bytes_ = 0;
  std::string refusal_;
};

}  // namespace weft::team
