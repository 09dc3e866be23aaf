// Work-group functions, through the group's scratch memory.
//
// The scratch holds two shared values and then a slot for each work-item. After a function's last barrier a
// work-item reads only its own slot or the reduction's result, so the next function can begin without a barrier.
#include "builtins/group/combine.h"

#define BROADCAST_VALUE(T) ((local T*)__weft_group_scratch())
#define REDUCTION_RESULT(T) ((local T*)((local ulong*)__weft_group_scratch() + 1))

/// A 64-bit value's halves lie in two arrays, so that a slot is in the same place for every type.
static local uint* slot(uint index, uint part) {
  return (local uint*)__weft_group_scratch() + 16 + part * group_size() + index;
}

#define SLOTS(T, Words, ...)                                                                                     \
  static T load_##T(uint index) { return as_##T((Words)(__VA_ARGS__)); }                                         \
  static void store_##T(uint index, T x) {                                                                       \
    for (uint part = 0; part < sizeof(T) / sizeof(uint); ++part) *slot(index, part) = ((private uint*)&x)[part]; \
  }
#define NARROW_SLOTS(T) SLOTS(T, uint, *slot(index, 0))
#define WIDE_SLOTS(T) SLOTS(T, uint2, *slot(index, 0), *slot(index, 1))
NARROW_SLOTS(int)
NARROW_SLOTS(uint)
NARROW_SLOTS(float)
WIDE_SLOTS(long)
WIDE_SLOTS(ulong)
WIDE_SLOTS(double)

/// On a CPU one thread runs the group anyway, so one work-item goes through the slots in order.
#define IN_ORDER(T)                                                                              \
  static T in_order_##T(enum Collective collective, enum Operation operation, T x, T identity) { \
    const uint self = place_in_group();                                                          \
    store_##T(self, x);                                                                          \
    __weft_barrier();                                                                            \
    if (self == 0) {                                                                             \
      T total = load_##T(0);                                                                     \
      if (collective == scan_exclusive) store_##T(0, identity);                                  \
      for (uint i = 1; i < group_size(); ++i) {                                                  \
        const T next = __weft_combine(operation, total, load_##T(i));                            \
        if (collective != reduce) store_##T(i, collective == scan_inclusive ? next : total);     \
        total = next;                                                                            \
      }                                                                                          \
      if (collective == reduce) *REDUCTION_RESULT(T) = total;                                    \
    }                                                                                            \
    __weft_barrier();                                                                            \
    return collective == reduce ? *REDUCTION_RESULT(T) : load_##T(self);                         \
  }

#define TREE_REDUCE(T)                                                                                  \
  static T tree_reduce_##T(enum Operation operation, T x) {                                             \
    const uint self = place_in_group();                                                                 \
    store_##T(self, x);                                                                                 \
    __weft_barrier();                                                                                   \
    for (uint left = group_size(); left > 1;) {                                                         \
      const uint kept = (left + 1) / 2;                                                                 \
      if (self + kept < left) store_##T(self, x = __weft_combine(operation, x, load_##T(self + kept))); \
      left = kept;                                                                                      \
      __weft_barrier();                                                                                 \
    }                                                                                                   \
    if (self == 0) *REDUCTION_RESULT(T) = x;                                                            \
    __weft_barrier();                                                                                   \
    return *REDUCTION_RESULT(T);                                                                        \
  }

#define TREE_SCAN(T)                                                                              \
  static T from_below_##T(T x, uint distance, T otherwise) {                                      \
    const uint self = place_in_group();                                                           \
    store_##T(self, x);                                                                           \
    __weft_barrier();                                                                             \
    const T below = self >= distance ? load_##T(self - distance) : otherwise;                     \
    __weft_barrier();                                                                             \
    return below;                                                                                 \
  }                                                                                               \
  static T tree_scan_##T(enum Collective collective, enum Operation operation, T x, T identity) { \
    for (uint step = 1; step < group_size(); step *= 2) {                                         \
      const T combined = __weft_combine(operation, from_below_##T(x, step, x), x);                \
      x = place_in_group() >= step ? combined : x;                                                \
    }                                                                                             \
    return collective == scan_inclusive ? x : from_below_##T(x, 1, identity);                     \
  }

#define OVER_GROUP(T)                                                                                                \
  IN_ORDER(T)                                                                                                        \
  TREE_REDUCE(T)                                                                                                     \
  TREE_SCAN(T)                                                                                                       \
  BUILTIN SHARED T __weft_over_group(enum Collective collective, enum Operation operation, T x, T identity) {        \
    if (!IS_GPU) return in_order_##T(collective, operation, x, identity);                                            \
    return collective == reduce ? tree_reduce_##T(operation, x) : tree_scan_##T(collective, operation, x, identity); \
  }

EACH_COMPUTED_TYPE(OVER_GROUP)

#define COLLECTIVE(collective, name, T, identity)                                     \
  BUILTIN T work_group_##collective##_##name(T x) {                                   \
    return __weft_over_group(collective, op_##name, (WIDE(T))x, (WIDE(T))(identity)); \
  }

#define FUNCTIONS(T, ...)                                                                                      \
  EACH_COLLECTIVE(COLLECTIVE, add, T, 0)                                                                       \
  EACH_COLLECTIVE(COLLECTIVE, min, T, HIGHEST(T))                                                              \
  EACH_COLLECTIVE(COLLECTIVE, max, T, LOWEST(T))                                                               \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                                      \
    if (place_in_group() == linear_local_id(x, y, z)) *BROADCAST_VALUE(T) = value;                             \
    __weft_barrier();                                                                                          \
    value = *BROADCAST_VALUE(T);                                                                               \
    __weft_barrier();                                                                                          \
    return value;                                                                                              \
  }                                                                                                            \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
  BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

EACH_COMPUTED_TYPE(FUNCTIONS)
FUNCTIONS(half)

BUILTIN int work_group_all(int predicate) { return __weft_over_group(reduce, op_and, (int)(predicate != 0), 1); }
BUILTIN int work_group_any(int predicate) { return __weft_over_group(reduce, op_or, (int)(predicate != 0), 0); }
