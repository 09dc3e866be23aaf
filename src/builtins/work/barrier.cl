// Barriers and fences.
#include "builtins/work/work.h"

static bool leaves_group(cl_mem_fence_flags flags, memory_scope scope) {
  return (flags & ~CLK_LOCAL_MEM_FENCE) != 0 && (scope == memory_scope_device || scope == memory_scope_all_devices);
}

/// A signal fence stands for one within the work-group, which on a CPU is one thread.
BUILTIN SHARED void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (leaves_group(flags, scope)) {
    __atomic_thread_fence(order);
  } else {
    __atomic_signal_fence(order);
  }
}

// Kernels from before scopes existed use these to publish to other work-groups.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device);
}
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_acquire, memory_scope_device);
}
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) {
  atomic_work_item_fence(flags, memory_order_release, memory_scope_device);
}

#define BARRIER(name, primitive)                                             \
  BUILTIN void name(cl_mem_fence_flags flags) { primitive(); }               \
  BUILTIN void name(cl_mem_fence_flags flags, memory_scope scope) {          \
    if (leaves_group(flags, scope)) __atomic_thread_fence(__ATOMIC_RELEASE); \
    primitive();                                                             \
    if (leaves_group(flags, scope)) __atomic_thread_fence(__ATOMIC_ACQUIRE); \
  }

BARRIER(work_group_barrier, __weft_barrier)
BARRIER(sub_group_barrier, __weft_sub_group_barrier)

BUILTIN void barrier(cl_mem_fence_flags flags) { __weft_barrier(); }
