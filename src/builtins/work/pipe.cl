// Pipes, under the names that Clang gives their functions.
//
// Nothing here waits, since the work-item waited for might be another lane of the same thread. An end counts its open
// reservations, and whoever commits the last one shows all that is reserved so far to the other end.
#include "abi/pipe.h"
#include "builtins/group/lanes.h"

typedef global struct WeftPipe* Pipe;
typedef global struct WeftPipeEnd* End;

/// A reserve id holds its first position in the low half and its number of packets in the high one.
#define NO_RESERVATION (~(ulong)0)

OPAQUE_CAST(handle, reserve_id_t)

static uint reserved_by(End end) { return __atomic_load_n(&end->reserved, __ATOMIC_RELAXED) >> 32; }
static uint committed_by(End end) { return __atomic_load_n(&end->committed, __ATOMIC_ACQUIRE); }

/// `lead` is how far this end may run ahead of the other.
__attribute__((noinline)) ulong __weft_reserve_packets(End end, End other, uint lead, uint count) {
  ulong state = __atomic_load_n(&end->reserved, __ATOMIC_ACQUIRE);
  do {
    if (count > committed_by(other) + lead - (uint)(state >> 32)) return NO_RESERVATION;
  } while (!__atomic_compare_exchange_n(&end->reserved, &state, state + ((ulong)count << 32) + 1, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
  return (ulong)count << 32 | state >> 32;
}

__attribute__((noinline)) void __weft_commit_packets(End end, ulong id) {
  if (id == NO_RESERVATION) return;
  const ulong state = __atomic_sub_fetch(&end->reserved, 1, __ATOMIC_ACQ_REL);
  if ((uint)state != 0) return;
  const uint position = state >> 32;
  uint shown = committed_by(end);
  while ((int)(position - shown) > 0 &&
         !__atomic_compare_exchange_n(&end->committed, &shown, position, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
}

static ulong reserve_read(Pipe p, uint count) { return __weft_reserve_packets(&p->reading, &p->writing, 0, count); }
static ulong reserve_write(Pipe p, uint count) {
  return __weft_reserve_packets(&p->writing, &p->reading, p->max_packets, count);
}

static bool holds(Pipe p, ulong id, uint index, uint size) {
  return id != NO_RESERVATION && index < id >> 32 && size <= p->packet_size;
}
static global char* packet(Pipe p, ulong id, uint index) {
  return (global char*)(p + 1) + (ulong)(((uint)id + index) & p->slot_mask) * p->packet_size;
}

#define DIRECTION(verb, end, suffix, to, from)                                                           \
  handle __reserve_##verb##_pipe(Pipe p, uint count, uint size, uint alignment) {                        \
    return (handle)reserve_##verb(p, count);                                                             \
  }                                                                                                      \
  void __commit_##verb##_pipe(Pipe p, handle id, uint size, uint alignment) {                            \
    __weft_commit_packets(&p->end, (ulong)id);                                                           \
  }                                                                                                      \
  int __##verb##_pipe_4(Pipe p, handle id, uint index, generic void* value, uint size, uint alignment) { \
    if (!holds(p, (ulong)id, index, size)) return -1;                                                    \
    global char* slot = packet(p, (ulong)id, index);                                                     \
    __builtin_memcpy(to, from, size);                                                                    \
    return 0;                                                                                            \
  }                                                                                                      \
  int __##verb##_pipe_2(Pipe p, generic void* value, uint size, uint alignment) {                        \
    if (size > p->packet_size) return -1;                                                                \
    const handle id = __reserve_##verb##_pipe(p, 1, size, alignment);                                    \
    const int result = __##verb##_pipe_4(p, id, 0, value, size, alignment);                              \
    __commit_##verb##_pipe(p, id, size, alignment);                                                      \
    return result;                                                                                       \
  }                                                                                                      \
  handle __work_group_reserve_##verb##_pipe(Pipe p, uint count, uint size, uint alignment) {             \
    return (handle)work_group_broadcast(place_in_group() == 0 ? reserve_##verb(p, count) : 0, 0);        \
  }                                                                                                      \
  void __work_group_commit_##verb##_pipe(Pipe p, handle id, uint size, uint alignment) {                 \
    __weft_barrier();                                                                                    \
    if (place_in_group() == 0) __commit_##verb##_pipe(p, id, size, alignment);                           \
  }                                                                                                      \
  handle __sub_group_reserve_##verb##_pipe(Pipe p, uint count, uint size, uint alignment) {              \
    return (handle)from_lane(this_lane() == 0 ? reserve_##verb(p, count) : 0, 0);                        \
  }                                                                                                      \
  void __sub_group_commit_##verb##_pipe(Pipe p, handle id, uint size, uint alignment) {                  \
    __weft_sub_group_barrier();                                                                          \
    if (this_lane() == 0) __commit_##verb##_pipe(p, id, size, alignment);                                \
  }                                                                                                      \
  uint __get_pipe_num_packets_##suffix(Pipe p, uint size, uint alignment) {                              \
    const uint taken = reserved_by(&p->reading);                                                         \
    return committed_by(&p->writing) - taken;                                                            \
  }                                                                                                      \
  uint __get_pipe_max_packets_##suffix(Pipe p, uint size, uint alignment) { return p->max_packets; }

DIRECTION(read, reading, ro, value, slot)
DIRECTION(write, writing, wo, slot, value)

BUILTIN bool is_valid_reserve_id(reserve_id_t id) { return (ulong)__weft_cast_to_handle(id) != NO_RESERVATION; }
