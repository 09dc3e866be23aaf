// The atomics of OpenCL C 1.x, which are relaxed.
#include "builtins/work/work.h"

#define UPDATE(name, space, T, builtin) \
  BUILTIN T name(volatile space T* p, T value) { return builtin((space T*)p, value, __ATOMIC_RELAXED); }

#define FAMILY(prefix, space, T)                                                                      \
  UPDATE(prefix##add, space, T, __atomic_fetch_add)                                                   \
  UPDATE(prefix##sub, space, T, __atomic_fetch_sub)                                                   \
  UPDATE(prefix##and, space, T, __atomic_fetch_and)                                                   \
  UPDATE(prefix## or, space, T, __atomic_fetch_or)                                                    \
  UPDATE(prefix## xor, space, T, __atomic_fetch_xor)                                                  \
  UPDATE(prefix##min, space, T, __atomic_fetch_min)                                                   \
  UPDATE(prefix##max, space, T, __atomic_fetch_max)                                                   \
  UPDATE(prefix##xchg, space, T, __atomic_exchange_n)                                                 \
  BUILTIN T prefix##inc(volatile space T* p) { return prefix##add(p, (T)1); }                         \
  BUILTIN T prefix##dec(volatile space T* p) { return prefix##sub(p, (T)1); }                         \
  BUILTIN T prefix##cmpxchg(volatile space T* p, T old, T value) {                                    \
    __atomic_compare_exchange_n((space T*)p, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return old;                                                                                       \
  }

#define IN_SPACE(space)                                                    \
  FAMILY(atomic_, space, int)                                              \
  FAMILY(atomic_, space, uint)                                             \
  FAMILY(atom_, space, int)                                                \
  FAMILY(atom_, space, uint)                                               \
  FAMILY(atom_, space, long)                                               \
  FAMILY(atom_, space, ulong)                                              \
  BUILTIN float atomic_xchg(volatile space float* p, float value) {        \
    return as_float(atomic_xchg((volatile space uint*)p, as_uint(value))); \
  }

IN_SPACE(global)
IN_SPACE(local)
IN_SPACE(generic)
