// Work-item functions.
#include "builtins/work/work.h"

#define QUERY(name, query) \
  BUILTIN size_t name(uint dimension) { return __weft_query(query, dimension); }

QUERY(get_global_id, WEFT_GLOBAL_ID)
QUERY(get_local_id, WEFT_LOCAL_ID)
QUERY(get_group_id, WEFT_GROUP_ID)
QUERY(get_global_offset, WEFT_GLOBAL_OFFSET)
QUERY(get_global_size, WEFT_GLOBAL_SIZE)
QUERY(get_local_size, WEFT_LOCAL_SIZE)
QUERY(get_enqueued_local_size, WEFT_ENQUEUED_LOCAL_SIZE)
QUERY(get_num_groups, WEFT_NUM_GROUPS)

BUILTIN uint get_work_dim(void) { return __weft_query(WEFT_WORK_DIM, 0); }

static size_t id_from_offset(uint dimension) { return get_global_id(dimension) - get_global_offset(dimension); }

BUILTIN size_t get_global_linear_id(void) {
  return (id_from_offset(2) * get_global_size(1) + id_from_offset(1)) * get_global_size(0) + id_from_offset(0);
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
