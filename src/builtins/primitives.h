// The functions that the built-ins may call and that each target lowers itself.
// Everything else that they use is ordinary IR: target-independent intrinsics, atomics and fences.
#pragma once

#include "abi/query.h"

/// `query` must be a constant once inlined; `dimension` need not be.
__attribute__((const)) ulong __weft_query(enum WeftQuery query, uint dimension);

/// A work-group barrier that orders local and global memory.
__attribute__((convergent)) void __weft_barrier(void);

/// Local memory for work-group functions: 8 bytes a work-item, and 64 more.
__attribute__((const)) local void* __weft_group_scratch(void);

/// The value that the given lane of the sub-group holds; unspecified if that lane is inactive.
__attribute__((convergent)) uint __weft_shuffle(uint value, uint lane);

/// A bit for each active lane of the sub-group whose predicate is not 0.
__attribute__((convergent)) ulong __weft_ballot(int predicate);

/// Orders the memory accesses of a sub-group's lanes.
__attribute__((convergent)) void __weft_sub_group_barrier(void);

/// The address space that a generic pointer points into.
__attribute__((const)) enum WeftSpace __weft_space_of(const generic void* pointer);

/// Calls the launch's host function, one work-item at a time. CPU only.
long __weft_host_call(uint what, private void* request);
