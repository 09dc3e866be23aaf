// Reductions and scans over a sub-group, in log2(width) steps whichever lanes are active.
#include "builtins/group/combine.h"
#include "builtins/group/lanes.h"

/// Unrolled for the widest sub-group. The steps that a narrower one lacks fold away.
#define EACH_STEP(step, limit) _Pragma("unroll") for (uint step = 1; step < 64; step *= 2) if (step < (limit))

/// For the functions that all of a sub-group's lanes must reach: every lane below an active one is active.
#define OVER_ALL_LANES(T)                                                                                         \
  BUILTIN SHARED T __weft_over_all_lanes(enum Collective collective, enum Operation operation, T x, T identity) { \
    const uint lane = this_lane();                                                                                \
    EACH_STEP(step, lane_count()) {                                                                               \
      const T combined = __weft_combine(operation, from_lane(x, lane - step), x);                                 \
      x = lane >= step ? combined : x;                                                                            \
    }                                                                                                             \
    if (collective == scan_inclusive) return x;                                                                   \
    if (collective == reduce) return from_lane(x, lanes_present() - 1);                                           \
    const T before = from_lane(x, lane - 1);                                                                      \
    return lane > 0 ? before : identity;                                                                          \
  }

/// Over the active lanes of each cluster. A lane links to the nearest active one below; each step doubles the reach.
#define OVER_ACTIVE_LANES(T)                                                                                       \
  BUILTIN SHARED T __weft_over_active_lanes(enum Collective collective, enum Operation operation, T x, T identity, \
                                            uint cluster) {                                                        \
    cluster = cluster < lane_count() ? cluster : lane_count();                                                     \
    const ulong active = __weft_ballot(1) & first_lanes(cluster) << (this_lane() & -cluster);                      \
    const int previous = highest_lane(active & lanes_below(this_lane()));                                          \
    int link = previous;                                                                                           \
    EACH_STEP(step, cluster) {                                                                                     \
      const T combined = __weft_combine(operation, from_lane(x, link), x);                                         \
      const int further = from_lane(link, link);                                                                   \
      x = link >= 0 ? combined : x;                                                                                \
      link = link >= 0 ? further : link;                                                                           \
    }                                                                                                              \
    if (collective == scan_inclusive) return x;                                                                    \
    if (collective == reduce) return from_lane(x, highest_lane(active));                                           \
    const T before = from_lane(x, previous);                                                                       \
    return previous >= 0 ? before : identity;                                                                      \
  }

EACH_COMPUTED_TYPE(OVER_ALL_LANES)
EACH_COMPUTED_TYPE(OVER_ACTIVE_LANES)

#define UNIFORM(collective, name, T, identity)                                            \
  BUILTIN T sub_group_##collective##_##name(T x) {                                        \
    return __weft_over_all_lanes(collective, op_##name, (WIDE(T))x, (WIDE(T))(identity)); \
  }

#define NON_UNIFORM(collective, name, operation, T, value, identity)                                   \
  BUILTIN T sub_group_non_uniform_##collective##_##name(T x) {                                         \
    return __weft_over_active_lanes(collective, operation, (WIDE(T))(value), (WIDE(T))(identity), 64); \
  }

#define ANY_LANES(name, operation, T, value, identity)                                                  \
  EACH_COLLECTIVE(NON_UNIFORM, name, operation, T, value, identity)                                     \
  BUILTIN T sub_group_clustered_reduce_##name(T x, uint cluster) {                                      \
    return __weft_over_active_lanes(reduce, operation, (WIDE(T))(value), (WIDE(T))(identity), cluster); \
  }

#define ARITHMETIC(T, S, U)                    \
  EACH_COLLECTIVE(UNIFORM, add, T, 0)          \
  EACH_COLLECTIVE(UNIFORM, min, T, HIGHEST(T)) \
  EACH_COLLECTIVE(UNIFORM, max, T, LOWEST(T))  \
  ANY_LANES(add, op_add, T, x, 0)              \
  ANY_LANES(mul, op_mul, T, x, 1)              \
  ANY_LANES(min, op_min, T, x, HIGHEST(T))     \
  ANY_LANES(max, op_max, T, x, LOWEST(T))

#define BITWISE(T, S, U)           \
  ANY_LANES(and, op_and, T, x, -1) \
  ANY_LANES(or, op_or, T, x, 0)    \
  ANY_LANES(xor, op_xor, T, x, 0)

FOR_EACH_TYPE(ARITHMETIC)
FOR_EACH_INTEGER(BITWISE)
ANY_LANES(logical_and, op_and, int, x != 0, 1)
ANY_LANES(logical_or, op_or, int, x != 0, 0)
ANY_LANES(logical_xor, op_xor, int, x != 0, 0)
