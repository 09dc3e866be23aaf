// Maths, common and geometric functions of half, computed in float.
#include "builtins/base.h"

#define UNARY(name) \
  BUILTIN half name(half x) { return name((float)x); }
#define BINARY(name) \
  BUILTIN half name(half x, half y) { return name((float)x, (float)y); }
#define TERNARY(name) \
  BUILTIN half name(half x, half y, half z) { return name((float)x, (float)y, (float)z); }
#define WITH_INT(name) \
  BUILTIN half name(half x, int n) { return name((float)x, n); }

// clang-format off
UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(degrees) UNARY(erf) UNARY(erfc) UNARY(exp)
UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(floor) UNARY(length) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10)
UNARY(log1p) UNARY(logb) UNARY(normalize) UNARY(radians) UNARY(rint) UNARY(round) UNARY(rsqrt) UNARY(sign) UNARY(sin)
UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(atan2pi) BINARY(distance) BINARY(dot) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod)
BINARY(hypot) BINARY(max) BINARY(maxmag) BINARY(min) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder)
BINARY(step)
TERNARY(clamp) TERNARY(mad) TERNARY(mix) TERNARY(smoothstep)
WITH_INT(ldexp) WITH_INT(pown) WITH_INT(rootn)

BUILTIN half fabs(half x) { return __builtin_elementwise_abs(x); }
// clang-format on
BUILTIN half copysign(half x, half y) { return __builtin_elementwise_copysign(x, y); }
BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half nan(ushort code) { return AS(half, (ushort)(0x7e00 | code & 0x3ff)); }

// In a float, the sum could be rounded twice.
BUILTIN half fma(half a, half b, half c) { return convert_half((double)a * (double)b + (double)c); }

BUILTIN half nextafter(half x, half y) {
  const half stepped = AS(half, (short)(AS(short, x) + pick((x < y) == (x > 0), 1, -1)));
  const half next = pick(x == 0, copysign(AS(half, (short)1), y), stepped);
  return pick((x != x) | (y != y), x + y, pick(x == y, y, next));
}

#define WITH_SECOND_RESULT(name, Second, Wide) \
  BUILTIN half name(half x, Second* second) {  \
    Wide wide;                                 \
    const float first = name((float)x, &wide); \
    *second = wide;                            \
    return first;                              \
  }
WITH_SECOND_RESULT(frexp, int, int)
WITH_SECOND_RESULT(lgamma_r, int, int)
WITH_SECOND_RESULT(modf, half, float)
WITH_SECOND_RESULT(sincos, half, float)

BUILTIN half remquo(half x, half y, int* quotient) { return remquo((float)x, (float)y, quotient); }

BUILTIN half fract(half x, half* whole) {
  float wide;
  const float fraction = fract((float)x, &wide);
  *whole = wide;
  return pick(fraction > 0x1.ffcp-1f, 0x1.ffcp-1f, fraction);
}

#define WIDE(N, p) __builtin_convertvector(p, float##N)
#define GEOMETRIC(N)                                                                            \
  BUILTIN half dot(half##N p, half##N q) { return dot(WIDE(N, p), WIDE(N, q)); }                \
  BUILTIN half length(half##N p) { return fast_length(WIDE(N, p)); }                            \
  BUILTIN half distance(half##N p, half##N q) { return fast_distance(WIDE(N, p), WIDE(N, q)); } \
  BUILTIN half##N normalize(half##N p) { return __builtin_convertvector(normalize(WIDE(N, p)), half##N); }
GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)

BUILTIN half3 cross(half3 p, half3 q) { return __builtin_convertvector(cross(WIDE(3, p), WIDE(3, q)), half3); }
BUILTIN half4 cross(half4 p, half4 q) { return (half4)(cross(p.xyz, q.xyz), 0); }
