// What is remembered of the accesses to each piece of shared memory, to find races and reads of unwritten memory.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

namespace weft::tools {

/// An access, or several of one sort that nothing orders.
struct Mark {
  enum Sort : uint8_t { read, atomic_read, atomic_write, write };
  static constexpr uint32_t last_epoch = (1 << 15) - 1, last_site = (1 << 13) - 1;

  uint64_t item : 32 = 0;
  uint64_t epoch : 15 = 0;  // Barriers passed. From `last_epoch` on, everything within a group counts as ordered.
  uint64_t sort : 2 = 0;
  uint64_t has_other_items : 1 = 0;  // Of the same group, in the same epoch.
  uint64_t has_other_groups : 1 = 0;
  uint64_t site : 13 = 0;  // Counted from 1. With 0 there is no access, and the other bits may hold anything.

  bool is_blank() const { return std::bit_cast<uint64_t>(*this) == 0; }
};

/// Starts as zeros. Threads share cells without locks, which may miss a race between two accesses that are only
/// nanoseconds apart, but invents none.
struct Cell {
  std::atomic<Mark> written;  // The last plain write.
  std::atomic<Mark> since;    // The reads and atomics after it; until there is one, a hash of the value written.
};

/// How the bits of `Mark::item` divide.
struct Ordering {
  unsigned group_shift = 0;
  unsigned agent_shift = 0;  // Not 0 where sub-group barriers may order the work-items of a sub-group.

  bool in_other_groups(Mark a, Mark b) const {
    return uint64_t{a.item} >> group_shift != uint64_t{b.item} >> group_shift;
  }

  bool leaves_unordered(Mark earlier, Mark now) const {
    if (earlier.site == 0) return false;
    if (earlier.has_other_groups || in_other_groups(earlier, now)) return true;
    return earlier.epoch == now.epoch && now.epoch != Mark::last_epoch &&
           (earlier.has_other_items || (earlier.item ^ now.item) >> agent_shift != 0);
  }

  /// Keeps the earlier of two unordered accesses, with a note that there were others.
  void join(std::atomic<Mark>& slot, Mark earlier, Mark now) const {
    if (earlier.has_other_groups) return;
    if (in_other_groups(earlier, now)) {
      earlier.has_other_groups = 1;
    } else if (earlier.has_other_items) {
      return;
    } else {
      earlier.has_other_items = 1;
    }
    slot.store(earlier, std::memory_order_release);
  }

  /// Notes a plain write, and returns the access that it races with, if any. Writes of one value do not race.
  Mark note_write(Cell& cell, Mark now, uint64_t value) const {
    const Mark written = cell.written.load(std::memory_order_acquire);
    const Mark since = cell.since.load(std::memory_order_relaxed);
    const uint64_t hash = (value ^ value >> 51) & ((uint64_t{1} << 51) - 1);
    const bool overwrites = leaves_unordered(written, now);
    if (overwrites && std::bit_cast<uint64_t>(since) == hash) return join(cell.written, written, now), Mark{};
    cell.since.store(std::bit_cast<Mark>(hash), std::memory_order_relaxed);
    cell.written.store(now, std::memory_order_release);
    return leaves_unordered(since, now) ? since : overwrites ? written : Mark{};
  }

  /// The same for any other access.
  Mark note_other(Cell& cell, Mark now) const {
    const Mark written = cell.written.load(std::memory_order_relaxed);
    const Mark since = cell.since.load(std::memory_order_relaxed);
    Mark rival = leaves_unordered(written, now) ? written : Mark{};
    const bool overlaps = leaves_unordered(since, now);
    if (overlaps && since.sort == now.sort) {
      join(cell.since, since, now);
    } else if (now.sort != Mark::atomic_read || since.site == 0 || since.sort == Mark::atomic_read) {
      if (overlaps && since.sort != Mark::atomic_read) rival = since;
      cell.since.store(now, std::memory_order_relaxed);
    }
    return rival;
  }
};

}  // namespace weft::tools
