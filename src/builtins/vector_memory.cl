// vload and vstore, and their forms for half.
#include "builtins/base.h"

#define EVEN_WIDTH(N, T)                                                                                  \
  typedef T##N __attribute__((aligned(sizeof(T)))) unaligned_##T##N;                                      \
  BUILTIN T##N vload##N(size_t offset, const T* p) { return *(const unaligned_##T##N*)(p + offset * N); } \
  BUILTIN void vstore##N(T##N data, size_t offset, T* p) { *(unaligned_##T##N*)(p + offset * N) = data; }

// An access to a whole vector of three would touch a fourth element.
#define LOADS_AND_STORES(T, S, U)                        \
  FOR_EACH_EVEN_WIDTH(EVEN_WIDTH, T)                     \
  BUILTIN T##3 vload3(size_t offset, const T* p) {       \
    p += offset * 3;                                     \
    return (T##3)(p[0], p[1], p[2]);                     \
  }                                                      \
  BUILTIN void vstore3(T##3 data, size_t offset, T* p) { \
    p += offset * 3;                                     \
    p[0] = data.x, p[1] = data.y, p[2] = data.z;         \
  }
FOR_EACH_TYPE(LOADS_AND_STORES)

#define ALIGNED_STRIDE(N) (N == 3 ? 4 : N)

BUILTIN float vload_half(size_t offset, const half* p) { return p[offset]; }

#define HALF_LOADS(N, unused)                                      \
  BUILTIN float##N vload_half##N(size_t offset, const half* p) {   \
    return __builtin_convertvector(vload##N(offset, p), float##N); \
  }                                                                \
  BUILTIN float##N vloada_half##N(size_t offset, const half* p) {  \
    return vload_half##N(0, p + offset * ALIGNED_STRIDE(N));       \
  }
FOR_EACH_WIDTH(HALF_LOADS, )

#define HALF_VECTOR_STORES(N, T, mode)                                    \
  BUILTIN void vstore_half##N##mode(T##N data, size_t offset, half* p) {  \
    vstore##N(convert_half##N##mode(data), offset, p);                    \
  }                                                                       \
  BUILTIN void vstorea_half##N##mode(T##N data, size_t offset, half* p) { \
    vstore_half##N##mode(data, 0, p + offset * ALIGNED_STRIDE(N));        \
  }

#define HALF_STORES(T, mode)                                                                               \
  BUILTIN void vstore_half##mode(T data, size_t offset, half* p) { p[offset] = convert_half##mode(data); } \
  FOR_EACH_WIDTH(HALF_VECTOR_STORES, T, mode)

#define HALF_STORES_FROM(T) \
  HALF_STORES(T, ) HALF_STORES(T, _rte) HALF_STORES(T, _rtz) HALF_STORES(T, _rtp) HALF_STORES(T, _rtn)
HALF_STORES_FROM(float)
HALF_STORES_FROM(double)
