// The balancer, on simulated members whose times are made up.
#include "devices/team/balance.h"

#include <gmock/gmock.h>

#include <complex>

namespace weft::team {
namespace {

/// Runs launches of a range whose steps have given costs, and keeps the time.
class Simulation {
 public:
  struct Machine {
    double speed = 1;  // The team guesses that all are equal.
    size_t kind = 0;
  };

  Simulation(std::vector<double> costs, std::vector<Machine> machines, double bytes = 1e6)
      : costs_(std::move(costs)), machines_(std::move(machines)), bytes_(bytes), holders_(costs_.size(), home) {
    for (const Machine& machine : machines_) members_.push_back({nullptr, 1, seconds_per_byte, machine.kind});
    std::vector<size_t> all(members_.size());
    std::iota(all.begin(), all.end(), 0);
    balance_.emplace(members_, all);
  }

  /// How many times as quick as the home alone the launches of the next `seconds` are, on average.
  double speed_up(double seconds) {
    double time = 0, launches = 0;
    for (; time < seconds; ++launches) time += launch();
    return launches * std::reduce(costs_.begin(), costs_.end()) / machines_[home].speed / time;
  }

  Machine& machine(size_t member) { return machines_[member]; }

  double latency = 200e-6;  // Of a member that is not the home.
  double hiccups = 0;       // The chance that a share takes twice as long.
  double jitter = 0.02;     // A share takes up to this much longer.
  double moved_bytes = 0;

 private:
  static constexpr double seconds_per_byte = 1e-9, items = 1e6;

  double launch() {
    const Balance::Turn turn = balance_->next(items, bytes_);
    const Lineup lineup = turn.is_timed ? turn.lineup : Lineup{{home}, {1}};
    const auto steps = static_cast<double>(costs_.size());
    Measure measure{.items = items, .bytes = bytes_};
    double fraction = 0, moved = 0;
    for (size_t place = 0, step = 0; place < lineup.members.size(); ++place) {
      const size_t member = lineup.members[place];
      Stint& stint = measure.stints.emplace_back();
      for (fraction += lineup.weights[place]; std::cmp_less(step, std::lround(fraction * steps)); ++step) {
        ++stint.steps;
        stint.seconds += costs_[step] / machines_[member].speed;
        if (std::exchange(holders_[step], member) != member) moved += bytes_ / steps;
      }
      stint.seconds *= (draw() < hiccups ? 2 : 1) + jitter * draw();
      stint.seconds += member == home ? 0 : latency;
      measure.seconds = std::max(measure.seconds, stint.seconds);
    }
    measure.seconds += moved * seconds_per_byte;
    moved_bytes += moved;
    if (turn.is_timed) balance_->report(turn, measure);
    return measure.seconds;
  }

  double draw() { return static_cast<double>(random_()) / std::mt19937::max(); }

  const std::vector<double> costs_;
  std::vector<Machine> machines_;
  const double bytes_;
  std::vector<size_t> holders_;
  std::vector<Member> members_;
  std::optional<Balance> balance_;
  std::mt19937 random_{1};
};

std::vector<double> scaled(std::vector<double> costs, double seconds) {
  const double sum = std::reduce(costs.begin(), costs.end());
  for (double& cost : costs) cost *= seconds / sum;
  return costs;
}

std::vector<double> even_costs(size_t steps, double seconds) { return scaled(std::vector<double>(steps, 1), seconds); }

/// The iterations in each row of the Mandelbrot set, nearly all of which are in the middle rows.
std::vector<double> peaked_costs(size_t steps, double seconds) {
  std::vector<double> costs(steps);
  for (size_t row = 0; row < steps; ++row) {
    for (int column = 0; column < 48; ++column) {
      const std::complex c(column / 16.0 - 2, 3.0 * static_cast<double>(row) / static_cast<double>(steps) - 1.5);
      std::complex<double> z;
      for (int i = 0; i < 256 && std::norm(z) < 4; ++i, ++costs[row]) z = z * z + c;
    }
  }
  return scaled(costs, seconds);
}

std::vector<Simulation::Machine> alike(size_t count) { return std::vector<Simulation::Machine>(count); }

TEST(Balance, EqualMembersShareEvenWorkWithinASecond) {
  Simulation team(even_costs(240, 0.3), alike(8), 50e6);
  team.speed_up(1);
  EXPECT_GT(team.speed_up(10), 7.5);
}

TEST(Balance, CutsFollowTheCostAlongTheRange) {
  Simulation team(peaked_costs(640, 0.3), alike(8), 100e6);
  team.speed_up(2);
  EXPECT_GT(team.speed_up(10), 7.2);
}

TEST(Balance, CutInTheDearestPartDoesNotSwing) {
  Simulation team(peaked_costs(128, 0.012), alike(2));
  team.machine(1).speed = 0.5;
  team.speed_up(0.3);
  team.machine(1).speed = 1;
  team.speed_up(0.3);
  EXPECT_GT(team.speed_up(2), 1.8);
}

TEST(Balance, MembersOfAnotherKindGetSharesByTheirSpeed) {
  Simulation team(even_costs(1024, 0.1), {{1, 0}, {6, 1}, {6, 1}, {0.5, 3}});
  team.speed_up(1);
  EXPECT_GT(team.speed_up(10), 0.9 * 13.5);
}

TEST(Balance, MemberThatSlowsDownGetsLess) {
  Simulation team(even_costs(1024, 0.1), alike(4));
  team.speed_up(1);
  team.machine(2).speed = 0.25;
  team.speed_up(1);
  EXPECT_GT(team.speed_up(5), 0.9 * 3.25);
}

TEST(Balance, CutsDoNotFollowChance) {
  Simulation team(even_costs(240, 0.25), alike(8), 50e6);
  team.jitter = 0.5;
  team.speed_up(2);
  // The last of eight even shares ends 8/9 of the jitter late, on average.
  EXPECT_GT(team.speed_up(10), 0.96 * 8 / (1 + 0.5 * 8 / 9));
}

TEST(Balance, CutsFindTheCostThroughJitter) {
  Simulation team(peaked_costs(640, 0.25), alike(8), 100e6);
  team.jitter = 0.5;
  team.speed_up(4);
  EXPECT_GT(team.speed_up(10), 0.9 * 8 / (1 + 0.5 * 8 / 9));
}

TEST(Balance, HiccupsDoNotMoveLargeBuffers) {
  constexpr double bytes = 100e6;
  Simulation team(even_costs(192, 0.012), alike(2), bytes);
  team.hiccups = 0.1;
  team.speed_up(5);
  EXPECT_THAT(team.moved_bytes, testing::AllOf(testing::Ge(0.49 * bytes), testing::Lt(0.6 * bytes)));
}

TEST(Balance, LaunchThatIsQuickestAtHomeLosesLittleToTrials) {
  Simulation team(even_costs(1024, 0.001), alike(8));
  team.latency = 0.005;
  team.speed_up(1);
  EXPECT_GT(team.speed_up(5), 0.93);
}

TEST(Balance, OneMemberTakesAllIfTheOthersOnlyDelayIt) {
  Simulation team(even_costs(16, 0.1), {{1, 0}, {100, 1}});
  team.speed_up(2);
  EXPECT_GT(team.speed_up(10), 0.9 * 0.1 / (0.001 + team.latency));
}

}  // namespace
}  // namespace weft::team
