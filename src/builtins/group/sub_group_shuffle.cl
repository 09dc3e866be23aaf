// Sub-group functions that move values between lanes, Intel's among them.
#include "builtins/group/lanes.h"

#define MOVES(T, S, U)                                                                                               \
  BUILTIN T sub_group_broadcast(T x, uint lane) { return from_lane(x, lane); }                                       \
  BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return from_lane(x, lane); }                           \
  BUILTIN T sub_group_broadcast_first(T x) { return from_lane(x, lowest_lane(__weft_ballot(1))); }                   \
  BUILTIN int sub_group_non_uniform_all_equal(T x) { return __weft_ballot(x != sub_group_broadcast_first(x)) == 0; } \
  BUILTIN T sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); }                                         \
  BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return from_lane(x, this_lane() ^ mask); }                       \
  BUILTIN T sub_group_shuffle_up(T x, uint delta) { return from_lane(x, this_lane() - delta); }                      \
  BUILTIN T sub_group_shuffle_down(T x, uint delta) { return from_lane(x, this_lane() + delta); }                    \
  BUILTIN T sub_group_rotate(T x, int delta) { return from_lane(x, this_lane() + delta); }                           \
  BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {                                               \
    return from_lane(x, (this_lane() & -cluster) | ((this_lane() + delta) & (cluster - 1)));                         \
  }                                                                                                                  \
  BUILTIN T intel_sub_group_shuffle(T x, uint lane) { return from_lane(x, lane); }                                   \
  BUILTIN T intel_sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle_xor(x, mask); }                   \
  BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint delta) {                                            \
    const uint lane = this_lane() + delta;                                                                           \
    return pick(lane < lane_count(), from_lane(current, lane), from_lane(next, lane));                               \
  }                                                                                                                  \
  BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                                          \
    return intel_sub_group_shuffle_down(previous, current, lane_count() - delta);                                    \
  }

FOR_EACH_TYPE(MOVES)
