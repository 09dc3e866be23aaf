#include "devices/cpu/launch/dispatch.h"

#include <CL/cl.h>

#include <algorithm>
#include <atomic>

#include "devices/cpu/launch/workspace.h"
#include "support/error.h"

namespace weft::cpu {

using namespace std::chrono_literals;
using compiler::Box;
using compiler::Size3;

namespace {

using Clock = std::chrono::steady_clock;

constexpr Nanoseconds least_work_for_a_thread = 4us, least_work_for_a_piece = 8us;
constexpr uint64_t most_pieces_for_a_thread = 32;
constexpr unsigned most_shares = 64;
/// A launch that should be brief but may not be runs in this many pieces, and calls for help if it takes too long.
constexpr unsigned wary_pieces = 8;
constexpr Clock::duration patience = 30us;

/// Cuts a box into units of the variant's grain, numbered in order, and runs ranges of them.
///
/// Each thread starts on a share of its own, the same in every launch so that its data is still in its caches,
/// and then helps with the others'. Where work-items may wait, there is one share, taken unit by unit.
class Dispatch final : public Crew::Job {
 public:
  Dispatch(const compiler::CpuVariant& variant, const compiler::LaunchHeader& record, const Box& box)
      : variant_(variant),
        record_(record),
        box_(box),
        grain_(variant.layout.whole_groups ? record.local : variant.layout.grain) {}

  Timing run_on(Crew& crew, Nanoseconds expected) {
    const Clock::time_point start = Clock::now();
    const bool waits = variant_.layout.waits != 0;
    auto threads =
        waits ? crew.size() : static_cast<unsigned>(std::min<double>(expected / least_work_for_a_thread, crew.size()));
    const bool is_wary = threads <= 1 && variant_.layout.open_ended && crew.size() > 1;
    if (is_wary) {
      threads = divide(crew.size(), wary_pieces * least_work_for_a_piece, false);
    } else if (threads > 1) {
      threads = divide(threads, expected, waits);
    }
    if (threads > 1) {
      if (!is_wary || !work(0, start + patience)) crew.share(*this, threads);
    } else {
      with_workspace([&](const Workspace& space) { variant_.entry(&record_, &box_, space.local(), space.scratch()); });
    }
    require(!has_failed_, CL_OUT_OF_RESOURCES, "there is no memory for the kernel's private and local variables");
    const Nanoseconds elapsed = Clock::now() - start;
    return {elapsed, threads > 1 ? std::chrono::nanoseconds(busy_) : elapsed};
  }

  void run(unsigned seat) noexcept override { work(seat, Clock::time_point::max()); }

 private:
  struct alignas(64) Share {
    uint64_t next, end;
  };

  /// Runs pieces until there are none left, or else, returning false, until the deadline has passed.
  bool work(unsigned seat, Clock::time_point deadline) {
    const Clock::time_point start = Clock::now();
    bool is_late = false;
    with_workspace([&](const Workspace& space) {
      for (unsigned i = 0; i < share_count_; ++i) {
        Share& share = shares_[(seat + i) % share_count_];
        std::atomic_ref next(share.next);
        while (!is_late && next.load(std::memory_order_relaxed) < share.end) {
          const uint64_t first = next.fetch_add(piece_, std::memory_order_relaxed);
          run_units(first, std::min(first + piece_, share.end), space);
          is_late = deadline != Clock::time_point::max() && Clock::now() > deadline;
        }
      }
    });
    busy_.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
    return !is_late;
  }

  /// Sets up the shares, and returns how many of the threads there is work for.
  unsigned divide(unsigned threads, Nanoseconds expected, bool in_order) {
    for (unsigned d = 0; d < 3; ++d) counts_[d] = (box_.end[d] - box_.begin[d] + grain_[d] - 1) / grain_[d];
    const uint64_t units = counts_[0] * counts_[1] * counts_[2];
    threads = std::min<uint64_t>(threads, units);
    share_count_ = in_order ? 1 : std::min(threads, most_shares);
    const double pieces = std::clamp<double>(expected / threads / least_work_for_a_piece, 1, most_pieces_for_a_thread);
    piece_ = in_order ? 1 : (units - 1) / (threads * static_cast<uint64_t>(pieces)) + 1;
    const uint64_t step = piece_ >= 2 * counts_[0] ? counts_[0] : 1;  // Whole rows, where there are plenty.
    piece_ = (piece_ + step - 1) / step * step;
    const auto boundary = [&](unsigned i) {
      return static_cast<uint64_t>(__uint128_t{units / step} * i / share_count_) * step;
    };
    for (unsigned i = 0; i < share_count_; ++i) shares_[i] = {boundary(i), boundary(i + 1)};
    return threads;
  }

  template <class Body>
  void with_workspace(Body body) {
    const compiler::VariantLayout& layout = variant_.layout;
    const Workspace space(layout.local_bytes, record_.dynamic_local_bytes, layout.scratch_bytes);
    if (space.is_valid())
      body(space);
    else
      has_failed_ = true;
    if (variant_.plan.stream) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  /// Runs them as the rest of a row, whole rows, whole planes, and so on.
  void run_units(uint64_t first, uint64_t end, const Workspace& space) const {
    while (first < end) {
      const Size3 at{first % counts_[0], first / counts_[0] % counts_[1], first / counts_[0] / counts_[1]};
      Box box{};
      uint64_t taken = 1;
      bool may_grow = true;
      for (unsigned d = 0; d < 3; ++d) {
        const uint64_t count = may_grow ? std::min(counts_[d] - at[d], (end - first) / taken) : 1;
        box.begin[d] = box_.begin[d] + at[d] * grain_[d];
        box.end[d] = std::min(box.begin[d] + count * grain_[d], box_.end[d]);
        may_grow &= count == counts_[d];
        taken *= count;
      }
      variant_.entry(&record_, &box, space.local(), space.scratch());
      first += taken;
    }
  }

  const compiler::CpuVariant& variant_;
  const compiler::LaunchHeader& record_;
  const Box& box_;
  const Size3 grain_;
  Size3 counts_{};
  uint64_t piece_ = 1;
  unsigned share_count_ = 1;
  std::array<Share, most_shares> shares_;
  alignas(64) std::atomic<int64_t> busy_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

Timing dispatch(const compiler::CpuVariant& variant, const compiler::LaunchHeader& record, const Box& box,
                Nanoseconds expected, Crew& crew) {
  return Dispatch(variant, record, box).run_on(crew, expected);
}

}  // namespace weft::cpu
