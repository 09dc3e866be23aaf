// Enough of OpenCL C to compile a generated kernel as ordinary C. The work-items of a group are coroutines, which take
// turns from one barrier to the next. Both sides of `min` and `max` have one type, and no side effect.

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

typedef uint8_t uchar;
typedef uint16_t ushort;
typedef uint32_t uint;
typedef uint64_t ulong;

enum { max_group_size = 256, stack_size = 1 << 16, CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE = 2 };

static const size_t *global_size, *enqueued_size, *global_offset;
static size_t group_id[3], group_size[3], item;
static ucontext_t scheduler, items[max_group_size];
static size_t waiting;

static size_t get_global_size(int d) { return global_size[d]; }
static size_t get_global_offset(int d) { return global_offset[d]; }
static size_t get_num_groups(int d) { return (global_size[d] + enqueued_size[d] - 1) / enqueued_size[d]; }
static size_t get_group_id(int d) { return group_id[d]; }
static size_t get_local_size(int d) { return group_size[d]; }

static size_t get_local_id(int d) {
  size_t rest = item;
  for (int lower = 0; lower < d; ++lower) rest /= group_size[lower];
  return rest % group_size[d];
}

static size_t get_global_id(int d) { return global_offset[d] + group_id[d] * enqueued_size[d] + get_local_id(d); }

static void barrier(int flags) {
  ++waiting;
  swapcontext(&items[item], &scheduler);
}

static uint as_uint(float v) {
  return (union {
           float real;
           uint bits;
         }){v}
      .bits;
}
static ulong as_ulong(double v) {
  return (union {
           double real;
           ulong bits;
         }){v}
      .bits;
}

#define min(a, b)         \
  ({                      \
    __auto_type a_ = (a); \
    __auto_type b_ = (b); \
    a_ < b_ ? a_ : b_;    \
  })
#define max(a, b)         \
  ({                      \
    __auto_type a_ = (a); \
    __auto_type b_ = (b); \
    a_ > b_ ? a_ : b_;    \
  })
#define clamp(v, low, high) min(max(v, low), high)
#define abs(v)                                      \
  ({                                                \
    long signed_ = (v);                             \
    signed_ < 0 ? -(ulong)signed_ : (ulong)signed_; \
  })
#define mul24(a, b) ((a) * (b))
#define mad24(a, b, c) ((a) * (b) + (c))

#define REAL(name, v, ...)                                                                                             \
  ({                                                                                                                   \
    __auto_type real_ = (v);                                                                                           \
    _Generic(real_, float: __builtin_##name##f(real_, ##__VA_ARGS__), double: __builtin_##name(real_, ##__VA_ARGS__)); \
  })
#define fabs(v) REAL(fabs, v)
#define floor(v) REAL(floor, v)
#define rint(v) REAL(rint, v)
#define sqrt(v) REAL(sqrt, v)
#define fma(a, b, c) REAL(fma, a, b, c)

#define ATOMIC(p, v, result)                 \
  ({                                         \
    __auto_type at = (p);                    \
    __typeof__(*at) step_ = (v), old_ = *at; \
    *at = (result);                          \
    old_;                                    \
  })
#define atomic_add(p, v) ATOMIC(p, v, old_ + step_)
#define atomic_sub(p, v) ATOMIC(p, v, old_ - step_)
#define atomic_and(p, v) ATOMIC(p, v, old_& step_)
#define atomic_or(p, v) ATOMIC(p, v, old_ | step_)
#define atomic_xor(p, v) ATOMIC(p, v, old_ ^ step_)
#define atomic_min(p, v) ATOMIC(p, v, min(old_, step_))
#define atomic_max(p, v) ATOMIC(p, v, max(old_, step_))
#define atomic_inc(p) atomic_add(p, 1)
#define atomic_dec(p) atomic_sub(p, 1)
#define atomic_cmpxchg(p, expected, v) ATOMIC(p, v, old_ == (expected) ? step_ : old_)
#define atomic_xchg(p, v) ATOMIC(p, v, step_)
#define mem_fence(flags)

typedef uint atomic_uint;
#define atomic_load_explicit(p, ...) (*(p))
#define atomic_store_explicit(p, v, ...) (*(p) = (v))
#define atomic_exchange_explicit(p, v, ...) atomic_xchg(p, v)
#define atomic_fetch_add_explicit(p, v, ...) atomic_add(p, v)
#define atomic_compare_exchange_weak_explicit(p, expected, v, ...) \
  (*(p) == *(expected) ? (*(p) = (v), 1) : (*(expected) = *(p), 0))
#define atomic_work_item_fence(...)

#define kernel
#define global
#define local
#define private
#define constant const
#define GROUP_VARIABLE static

#include "kernel.cl"

struct Scalars {
  int width, height, points, n, k, limit;
  uint m;
  float f;
  int bias, unbias;
};

static void** buffers;
static struct Scalars scalars;

static void run_item(void) {
  static uint scratch[max_group_size];
  void** const b = buffers;
  const struct Scalars s = scalars;
  run(b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11], b[12], b[13], b[14], scratch, s.width,
      s.height, s.points, s.n, s.k, s.limit, s.m, s.f, s.bias, s.unbias);
}

static void run_group(size_t size) {
  static char stacks[max_group_size][stack_size];
  for (item = 0; item < size; ++item) {
    getcontext(&items[item]);
    items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = stack_size};
    items[item].uc_link = &scheduler;
    makecontext(&items[item], run_item, 0);
  }
  do {
    waiting = 0;
    for (item = 0; item < size; ++item) swapcontext(&scheduler, &items[item]);
    if (waiting != 0 && waiting != size) __builtin_trap();  // Only some of the group reached a barrier.
  } while (waiting != 0);
}

void launch(const size_t* sizes, const size_t* group_sizes, const size_t* offsets, void** buffer_arguments,
            const struct Scalars* scalar_arguments) {
  global_size = sizes;
  enqueued_size = group_sizes;
  global_offset = offsets;
  buffers = buffer_arguments;
  scalars = *scalar_arguments;
  for (size_t group = 0; group < get_num_groups(0) * get_num_groups(1) * get_num_groups(2); ++group) {
    size_t rest = group;
    for (int d = 0; d < 3; rest /= get_num_groups(d++)) {
      group_id[d] = rest % get_num_groups(d);
      group_size[d] = min(enqueued_size[d], global_size[d] - group_id[d] * enqueued_size[d]);
    }
    run_group(group_size[0] * group_size[1] * group_size[2]);
  }
}
