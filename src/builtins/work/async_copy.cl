// Asynchronous copies. The work-items share the copy at once, so waiting is a barrier.
#include "builtins/work/work.h"

/// Copies `count` elements of `parts` units each. Strides count elements.
#define COPY(Unit, to_space, from_space)                                                                  \
  BUILTIN SHARED void __weft_copy(to_space Unit* to, const from_space Unit* from, uint count, uint parts, \
                                  size_t to_stride, size_t from_stride) {                                 \
    for (int i = place_in_group(); i < (int)(count * parts); i += group_size()) {                         \
      const size_t element = (uint)i / parts * parts;                                                     \
      to[i + element * (to_stride - 1)] = from[i + element * (from_stride - 1)];                          \
    }                                                                                                     \
  }

#define UNIT(Unit) COPY(Unit, local, global) COPY(Unit, global, local)
UNIT(uchar)
UNIT(ushort)
UNIT(uint)
UNIT(ulong)

#define DIRECTION(T, Unit, to_space, from_space, to_stride, from_stride)                                               \
  BUILTIN event_t async_work_group_strided_copy(to_space T* to, const from_space T* from, size_t count, size_t stride, \
                                                event_t event) {                                                       \
    __weft_copy((to_space Unit*)to, (const from_space Unit*)from, count, sizeof(T) / sizeof(Unit), to_stride,          \
                from_stride);                                                                                          \
    return event;                                                                                                      \
  }                                                                                                                    \
  BUILTIN event_t async_work_group_copy(to_space T* to, const from_space T* from, size_t count, event_t event) {       \
    return async_work_group_strided_copy(to, from, count, 1, event);                                                   \
  }

// The processor's own prefetcher does better than a hint from each work-item.
#define COPIES(T, Unit)                        \
  DIRECTION(T, Unit, local, global, 1, stride) \
  DIRECTION(T, Unit, global, local, stride, 1) \
  BUILTIN void prefetch(const global T* p, size_t count) {}

#define VECTOR_COPIES(n, T, Unit) COPIES(T##n, Unit)
#define ALL_WIDTHS(T, S, U) COPIES(T, U) FOR_EACH_WIDTH(VECTOR_COPIES, T, U)
FOR_EACH_TYPE(ALL_WIDTHS)

BUILTIN void wait_group_events(int count, generic event_t* events) { __weft_barrier(); }
