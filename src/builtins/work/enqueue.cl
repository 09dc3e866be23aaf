// Device-side enqueue: each function passes its arguments to the host.
// Where Clang passes a block's kernel, `lower_blocks` has put the block's number.
#include "abi/enqueue.h"
#include "builtins/work/work.h"

OPAQUE_CAST(handle, queue_t)
OPAQUE_CAST(handle, clk_event_t)
OPAQUE_CAST(queue_t, handle)
OPAQUE_CAST(clk_event_t, handle)

static long ask(enum WeftRequestKind kind, struct WeftRequest request) { return __weft_host_call(kind, &request); }

#define ASK(kind, ...) ask(kind, (struct WeftRequest){__VA_ARGS__})
#define NUMBER(object) ((ulong)__weft_cast_to_handle(object))

int __enqueue_kernel_events_varargs(handle queue, int flags, private ndrange_t* range, uint wait_count,
                                    const ulong* waits, ulong* event, void* block, void* literal, uint local_count,
                                    const private ulong* local_sizes) {
  return ASK(WEFT_ENQUEUE_KERNEL, .queue = (ulong)queue, .block = (ulong)block, .range = (void*)range,
             .literal = literal, .local_sizes = local_sizes, .waits = waits, .result = event,
             .local_count = local_count, .wait_count = wait_count, .value = flags);
}

int __enqueue_kernel_basic_events(handle queue, int flags, private ndrange_t* range, uint wait_count,
                                  const ulong* waits, ulong* event, void* block, void* literal) {
  return __enqueue_kernel_events_varargs(queue, flags, range, wait_count, waits, event, block, literal, 0, 0);
}

int __enqueue_kernel_varargs(handle queue, int flags, private ndrange_t* range, void* block, void* literal,
                             uint local_count, const private ulong* local_sizes) {
  return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, block, literal, local_count, local_sizes);
}

int __enqueue_kernel_basic(handle queue, int flags, private ndrange_t* range, void* block, void* literal) {
  return __enqueue_kernel_varargs(queue, flags, range, block, literal, 0, 0);
}

BUILTIN int enqueue_marker(queue_t queue, uint wait_count, const clk_event_t* waits, clk_event_t* event) {
  return ASK(WEFT_ENQUEUE_MARKER, .queue = NUMBER(queue), .waits = (const ulong*)waits, .result = (ulong*)event,
             .wait_count = wait_count);
}

BUILTIN queue_t get_default_queue(void) { return __weft_cast_to_queue_t((handle)ASK(WEFT_DEFAULT_QUEUE, 0)); }

uint __get_kernel_work_group_size_impl(void* block, void* literal) {
  return ASK(WEFT_BLOCK_WORK_GROUP_SIZE, .block = (ulong)block);
}
uint __get_kernel_preferred_work_group_size_multiple_impl(void* block, void* literal) {
  return ASK(WEFT_BLOCK_SUB_GROUP_SIZE, .block = (ulong)block);
}
uint __get_kernel_max_sub_group_size_for_ndrange_impl(private ndrange_t* range, void* block, void* literal) {
  return ASK(WEFT_BLOCK_SUB_GROUP_SIZE, .block = (ulong)block, .range = (void*)range);
}
uint __get_kernel_sub_group_count_for_ndrange_impl(private ndrange_t* range, void* block, void* literal) {
  return ASK(WEFT_BLOCK_SUB_GROUP_COUNT, .block = (ulong)block, .range = (void*)range);
}

BUILTIN clk_event_t create_user_event(void) {
  return __weft_cast_to_clk_event_t((handle)ASK(WEFT_CREATE_USER_EVENT, 0));
}
BUILTIN void retain_event(clk_event_t event) { ASK(WEFT_RETAIN_EVENT, .event = NUMBER(event)); }
BUILTIN void release_event(clk_event_t event) { ASK(WEFT_RELEASE_EVENT, .event = NUMBER(event)); }
BUILTIN bool is_valid_event(clk_event_t event) { return ASK(WEFT_IS_VALID_EVENT, .event = NUMBER(event)); }
BUILTIN void set_user_event_status(clk_event_t event, int status) {
  ASK(WEFT_SET_EVENT_STATUS, .event = NUMBER(event), .value = status);
}
BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void* times) {
  ASK(WEFT_CAPTURE_PROFILING, .event = NUMBER(event), .result = times);
}

/// `offset` and `local_size` may be null.
static ndrange_t make_range(uint dimensions, const size_t* offset, const size_t* size, const size_t* local_size) {
  ndrange_t range = {dimensions};
  for (uint d = 0; d < dimensions; ++d) {
    range.globalWorkOffset[d] = offset ? offset[d] : 0;
    range.globalWorkSize[d] = size[d];
    range.localWorkSize[d] = local_size ? local_size[d] : 0;
  }
  return range;
}

#define RANGES(n, Sizes, address)                                                                                     \
  BUILTIN ndrange_t ndrange_##n##D(Sizes size) { return make_range(n, 0, address size, 0); }                          \
  BUILTIN ndrange_t ndrange_##n##D(Sizes size, Sizes group) { return make_range(n, 0, address size, address group); } \
  BUILTIN ndrange_t ndrange_##n##D(Sizes offset, Sizes size, Sizes group) {                                           \
    return make_range(n, address offset, address size, address group);                                                \
  }

RANGES(1, size_t, &)
RANGES(2, const private size_t*, )
RANGES(3, const private size_t*, )
