// Geometric functions.
#include "builtins/real/roots.h"

BUILTIN real dot(real a, real b) { return a * b; }
BUILTIN real dot(real2 a, real2 b) { return mul_add(a.y, b.y, a.x * b.x); }
BUILTIN real dot(real3 a, real3 b) { return mul_add(a.z, b.z, dot(a.xy, b.xy)); }
BUILTIN real dot(real4 a, real4 b) { return mul_add(a.w, b.w, dot(a.xyz, b.xyz)); }

// Not fused, so that the product of a vector with itself is 0.
BUILTIN real3 cross(real3 a, real3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN real4 cross(real4 a, real4 b) { return (real4)(cross(a.xyz, b.xyz), 0); }

BUILTIN real length(real p) { return magnitude(p); }
BUILTIN real distance(real p, real q) { return magnitude(p - q); }
BUILTIN real normalize(real p) { return pick(magnitude(p) > 0, with_sign_of(1, p), p); }

#define LENGTHS(T)                                                      \
  BUILTIN real length(T p) {                                            \
    const real sum = dot(p, p);                                         \
    real result = root(sum);                                            \
    if (UNLIKELY(!is_safe_sum(sum))) {                                  \
      p *= safe_scale(sum);                                             \
      result = root(dot(p, p)) * safe_scale_inverse(sum);               \
    }                                                                   \
    return result;                                                      \
  }                                                                     \
  BUILTIN real distance(T p, T q) { return length(p - q); }             \
  BUILTIN T normalize(T p) {                                            \
    real sum = dot(p, p);                                               \
    if (UNLIKELY(!is_safe_sum(sum))) {                                  \
      p *= safe_scale(sum);                                             \
      const T ones = __builtin_elementwise_abs(p) == INF ? (T)1 : (T)0; \
      const T direction = __builtin_elementwise_copysign(ones, p);      \
      p = (T)dot(p, p) == INF ? direction : p;                          \
      sum = pick(dot(p, p) == 0, R(1), dot(p, p));                      \
    }                                                                   \
    return p * inverse_root(sum);                                       \
  }
LENGTHS(real2)
LENGTHS(real3)
LENGTHS(real4)

#if IS_FLOAT
#define FAST_LENGTHS(T)                                               \
  BUILTIN real fast_length(T p) { return root(dot(p, p)); }           \
  BUILTIN real fast_distance(T p, T q) { return fast_length(p - q); } \
  BUILTIN T fast_normalize(T p) { return p * pick(dot(p, p) < LEAST_NORMAL, R(1), inverse_root(dot(p, p))); }
FAST_LENGTHS(real)
FAST_LENGTHS(real2)
FAST_LENGTHS(real3)
FAST_LENGTHS(real4)
#endif
