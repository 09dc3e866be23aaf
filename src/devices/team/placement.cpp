#include "devices/team/placement.h"

#include <algorithm>
#include <cmath>

#include "devices/team/division.h"
#include "runtime/observer.h"
#include "support/clock.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/text.h"

namespace weft::team {
namespace {

/// A first launch is sampled if it has this many steps, and one that would take this long is rebalanced on the way.
constexpr uint64_t least_sampled_steps = 8;
constexpr double long_seconds = 0.5;

double seconds_between(uint64_t start, uint64_t end) {
  return 1e-9 * static_cast<double>(std::max(end, start + 1) - start);
}

class Placement {
 public:
  Placement(const Launch& launch, std::span<const Member> members, MemberStreams& streams)
      : launch_(launch), kernel_(static_cast<TeamKernel&>(*launch.kernel)), members_(members), streams_(streams) {
    for (size_t i = 0; i < kernel_.info().args.size(); ++i) {
      const MemoryObject* object = launch.arguments->slots()[i].object;
      const compiler::ArgKind kind = kernel_.info().args[i].kind;
      const bool is_pointer = kind == compiler::ArgKind::global || kind == compiler::ArgKind::constant;
      if (object != nullptr) bytes_ += static_cast<double>(object->size());
      has_shared_pointer_ |= is_pointer && object == nullptr && launch.arguments->word(i) != 0;
    }
  }

  size_t run() {
    static const bool divides_evenly = setting(Setting::team) == "even";
    kernel_.begin_launch();
    if (has_shared_pointer_ || !kernel_.tie().empty()) {
      streams_.start(home, on(home));
      tell(has_shared_pointer_ ? "an argument points to shared virtual memory" : kernel_.tie());
    } else if (Balance& balance = kernel_.balance(launch_.range); divides_evenly) {
      run_evenly(balance.everyone().lineup);
    } else {
      if (!balance.take_first() || !run_first(balance)) run_turn(balance);
      if (!observers().empty()) tell(balance.reason());
    }
    return carrier();
  }

 private:
  double items() const { return static_cast<double>(launch_.range.work_items()); }

  /// The launch, or a share of it, as the member runs it.
  Command on(size_t member, std::optional<compiler::Box> share = {}) {
    const uint64_t count = share ? share->work_items() : launch_.range.work_items();
    if (member != home || !taken_.empty() || share) taken_[member] += count;
    return Launch{&kernel_.on(member), launch_.arguments, share ? divider_->range() : launch_.range, share};
  }

  bool fits(size_t member) {
    const DeviceTraits& traits = members_[member].traits();
    const auto is_small_enough = [&](const Arguments::Slot& slot) {
      return slot.object == nullptr || slot.object->size() <= traits.max_allocation_bytes;
    };
    return member == home ||
           (std::ranges::equal(launch_.range.local, traits.max_local_size, std::less_equal()) &&
            launch_.range.group_size() <= kernel_.on(member).work_group_size_limit() &&
            kernel_.info().local_bytes + launch_.arguments->dynamic_local_bytes() <= traits.local_bytes &&
            std::ranges::all_of(launch_.arguments->slots(), is_small_enough));
  }

  /// Empty, with `obstacle_` set, if the lineup cannot run the launch.
  std::vector<Share> shares_for(const Lineup& lineup) {
    if (lineup.members.size() == 1) {
      Share whole{0, {{}, launch_.range.global}, 1};
      for_each_access(Launch(launch_), [&](const Access& access) { whole.accesses.push_back(access); });
      return fits(lineup.members[0]) ? std::vector{whole} : std::vector<Share>();
    }
    if (!divider_) divider_.emplace(launch_, kernel_.footprint(), members_[home].memory());
    std::vector<Share> shares = divider_->divide(lineup);
    obstacle_ = divider_->obstacle();
    for (const Share& share : shares) {
      if (fits(lineup.members[share.place])) continue;
      obstacle_ = concat("it is beyond the limits of ", members_[lineup.members[share.place]].traits().short_name);
      return {};
    }
    return shares;
  }

  /// What it cost to fetch the last launch's results from where these shares would leave theirs. If nothing but that
  /// member has the bytes, nobody did.
  double collection_seconds(size_t member, const Access& access) const {
    uint64_t uncollected = access.range.size();
    for (const Memory* memory : {&host_memory(), &members_[home].memory()}) {
      if (memory == &members_[member].memory()) continue;
      uncollected = std::min(uncollected, access.storage.missing(*memory, access.range));
    }
    return static_cast<double>(access.range.size() - uncollected) * members_[member].seconds_per_byte;
  }

  Measure run_shares(const Lineup& lineup, const std::vector<Share>& shares) {
    streams_.settle();
    Measure measure{.stints = std::vector<Stint>(lineup.members.size())};
    std::vector<MemberStreams::Job> jobs;
    for (const Share& share : shares) {
      const size_t member = lineup.members[share.place];
      const bool is_whole = share.box.work_items() == launch_.range.work_items();
      jobs.push_back({member, on(member, is_whole ? std::nullopt : std::optional(share.box))});
      // A member that has no room says so before any bytes are given up to it.
      for_each_access(jobs.back().command,
                      [&](const Access& access) { access.storage.address_in(members_[member].memory()); });
      for (const Access& access : share.accesses) {
        if (access.use == Use::read) continue;
        measure.seconds += collection_seconds(member, access);
        measure.bytes += static_cast<double>(access.range.size());
      }
    }
    const uint64_t start = now();
    for (const Share& share : shares) {
      Memory& memory = members_[lineup.members[share.place]].memory();
      for (const Access& access : share.accesses) access.storage.acquire(memory, access.range, access.use);
    }
    const uint64_t moved = now();
    streams_.run_together(jobs);
    measure.seconds += seconds_between(start, now());
    for (size_t i = 0; i < shares.size(); ++i) {
      measure.items += static_cast<double>(shares[i].box.work_items());
      measure.stints[shares[i].place] = {shares[i].steps, seconds_between(moved, jobs[i].ended)};
    }
    measure.is_part = measure.items != items();
    if (logging() && jobs.size() > 1) log_ends(jobs, moved);
    return measure;
  }

  void log_ends(std::span<const MemberStreams::Job> jobs, uint64_t start) const {
    std::string ends;
    for (const MemberStreams::Job& job : jobs) {
      ends += concat(ends.empty() ? "" : ", ", members_[job.member].traits().short_name, ' ',
                     std::lround(1e6 * seconds_between(start, job.ended)), " us");
    }
    log("shares of ", kernel_.info().name, " ended after: ", ends);
  }

  void run_evenly(Lineup lineup) {
    std::ranges::fill(lineup.weights, 1.0 / static_cast<double>(lineup.weights.size()));
    if (const std::vector<Share> shares = shares_for(lineup); !shares.empty()) {
      run_shares(lineup, shares);
    } else {
      streams_.start(home, on(home));
    }
    tell(obstacle_);
  }

  void run_turn(Balance& balance) {
    Balance::Turn turn = balance.next(items(), bytes_);
    if (!turn.is_timed) return streams_.start(home, on(home));
    const uint64_t start = now();
    std::vector<Share> shares = shares_for(turn.lineup);
    const double planning = shares.size() > 1 ? seconds_between(start, now()) : 0;
    if (shares.empty()) {
      turn = balance.refuse(turn, obstacle_);
      shares = shares_for(turn.lineup);
    }
    Measure measure = run_shares(turn.lineup, shares);
    measure.seconds += planning;
    balance.report(turn, measure);
  }

  /// A program may launch a long kernel only once, so the home times a slice of the first launch, and the rest is
  /// divided if that repays it. False if nothing has been run.
  bool run_first(Balance& balance) {
    Balance::Turn turn = balance.everyone();
    if (shares_for(turn.lineup).empty()) return balance.refuse(turn, obstacle_), false;
    Span rest = divider_->span();
    if (rest.steps() < least_sampled_steps || rest.step % compiler::least_share_multiples[rest.dimension] != 0)
      return false;
    const Lineup alone{{home}, {1}};
    const auto run_alone = [&](const Span& span) { return run_shares(alone, divider_->divide(span, alone)); };
    run_alone(rest.take(1));  // This one compiles.
    Measure measure = run_alone(rest.take(rest.steps() / 64 + 1));
    measure.seconds = measure.stints[0].seconds;
    const auto items_left = [&] { return static_cast<double>(rest.box(launch_.range).work_items()); };
    if (!balance.repays_division(measure, items_left(), bytes_, kernel_.waiting_launches()))
      return run_alone(rest), true;

    while (rest.steps() != 0) {
      const uint64_t eighth = rest.steps() / 8;
      const bool is_long = measure.seconds / measure.items * items_left() > long_seconds;
      const Span span = rest.take(is_long && eighth >= 4 * turn.lineup.members.size() ? eighth : rest.steps());
      const std::vector<Share> shares = divider_->divide(span, turn.lineup);
      const auto is_usable = [&](const Share& share) { return fits(turn.lineup.members[share.place]); };
      if (shares.empty() || !std::ranges::all_of(shares, is_usable)) {
        run_alone(span);
        continue;
      }
      measure = run_shares(turn.lineup, shares);
      balance.report(turn, measure);
      turn = balance.everyone();
    }
    return true;
  }

  size_t carrier() const {
    const auto is_here = [&](const auto& entry) { return members_[entry.first].traits().reaches_host; };
    const auto has_host_memory = [&](const auto& entry) { return &members_[entry.first].memory() == &host_memory(); };
    auto found = std::ranges::find_if(taken_, has_host_memory);
    if (found == taken_.end()) found = std::ranges::find_if(taken_, is_here);
    return found == taken_.end() ? home : found->first;
  }

  void tell(std::string_view why_whole) const {
    if (observers().empty()) return;
    std::string where = members_[taken_.empty() ? home : taken_.begin()->first].traits().short_name;
    if (taken_.size() > 1) {
      where.clear();
      for (const auto& [member, count] : taken_) {
        where += concat(where.empty() ? "" : ", ", members_[member].traits().short_name, " (",
                        std::lround(100 * static_cast<double>(count) / items()), "%)");
      }
    }
    for (Observer* observer : observers()) observer->placed(launch_, where, taken_.size() > 1 ? "" : why_whole);
  }

  const Launch& launch_;
  TeamKernel& kernel_;
  const std::span<const Member> members_;
  MemberStreams& streams_;
  double bytes_ = 0;
  bool has_shared_pointer_ = false;
  std::optional<Divider> divider_;
  std::string obstacle_;
  std::map<size_t, uint64_t> taken_;  // Work-items by member. Empty if the home took them all at once.
};

}  // namespace

size_t place(const Launch& launch, std::span<const Member> members, MemberStreams& streams) {
  return Placement(launch, members, streams).run();
}

}  // namespace weft::team
