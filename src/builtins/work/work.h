// What the built-ins for work-items, groups and images share.
#pragma once

#include "builtins/base.h"

/// A function that many overloads call with constant arguments. Being weak, it stays a call in the library, and is
/// inlined only into a kernel, where those arguments pick one path through it.
#define SHARED __attribute__((weak))

/// Between an opaque type and the pointer that it becomes. `lower_opaque_types` removes the calls.
#define OPAQUE_CAST(To, From) BUILTIN __attribute__((const)) To __weft_cast_to_##To(From);
typedef global void* handle;

static inline uint local_size(uint dimension) { return __weft_query(WEFT_LOCAL_SIZE, dimension); }
static inline uint local_id(uint dimension) { return __weft_query(WEFT_LOCAL_ID, dimension); }
static inline uint group_size(void) { return local_size(0) * local_size(1) * local_size(2); }
static inline uint linear_local_id(uint x, uint y, uint z) { return (z * local_size(1) + y) * local_size(0) + x; }
static inline uint place_in_group(void) { return linear_local_id(local_id(0), local_id(1), local_id(2)); }
