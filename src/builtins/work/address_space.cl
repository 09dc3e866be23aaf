// Questions about generic pointers. Clang turns to_global and its like into calls of these names.
#include "builtins/work/work.h"

#define NARROW(space, number) \
  space void* __to_##space(generic void* p) { return __weft_space_of(p) == number ? (space void*)p : (space void*)0; }

NARROW(global, WEFT_GLOBAL)
NARROW(local, WEFT_LOCAL)
NARROW(private, WEFT_PRIVATE)

BUILTIN cl_mem_fence_flags get_fence(const generic void* p) {
  const enum WeftSpace space = __weft_space_of(p);
  return space == WEFT_GLOBAL ? CLK_GLOBAL_MEM_FENCE : space == WEFT_LOCAL ? CLK_LOCAL_MEM_FENCE : 0;
}

BUILTIN cl_mem_fence_flags get_fence(generic void* p) { return get_fence((const generic void*)p); }
