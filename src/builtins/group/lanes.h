// A work-item's place in its sub-group, and values from the other lanes.
#pragma once

#include "builtins/work/work.h"

static inline uint lane_count(void) { return __weft_query(WEFT_SUB_GROUP_WIDTH, 0); }
static inline uint this_lane(void) { return __weft_query(WEFT_SUB_GROUP_LANE, 0); }

/// Less than `lane_count` only in a work-group's last sub-group. Written so that it folds where none is short.
static inline uint lanes_present(void) {
  const uint rest = group_size() & (lane_count() - 1);
  return rest != 0 && place_in_group() >= group_size() - rest ? rest : lane_count();
}

static inline ulong lanes_below(uint lane) { return ((ulong)1 << lane) - 1; }
static inline ulong first_lanes(uint count) { return ~(ulong)0 >> (64 - count); }  // `count` is 1 to 64.

/// -1 for an empty set. Narrow sub-groups keep to 32 bits, which take half the registers.
static inline int highest_lane(ulong lanes) {
  return lane_count() <= 32 ? 31 - __builtin_clzg((uint)lanes, 32) : 63 - __builtin_clzg(lanes, 64);
}
static inline int lowest_lane(ulong lanes) { return highest_lane(lanes & -lanes); }

/// The value of the given lane, taken modulo the width.
HELPER uint from_lane(uint x, uint lane) { return __weft_shuffle(x, lane & (lane_count() - 1)); }
HELPER ulong from_lane(ulong x, uint lane) {
  return (ulong)from_lane((uint)(x >> 32), lane) << 32 | from_lane((uint)x, lane);
}

#define FROM_LANE(T, Bits, Word) \
  HELPER T from_lane(T x, uint lane) { return as_##T((Bits)from_lane((Word)as_##Bits(x), lane)); }
FROM_LANE(char, uchar, uint)
FROM_LANE(uchar, uchar, uint)
FROM_LANE(short, ushort, uint)
FROM_LANE(ushort, ushort, uint)
FROM_LANE(half, ushort, uint)
FROM_LANE(int, uint, uint)
FROM_LANE(float, uint, uint)
FROM_LANE(long, ulong, ulong)
FROM_LANE(double, ulong, ulong)
