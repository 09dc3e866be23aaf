// The native_ and half_ functions, and `__relaxed_NAME`, which stands for NAME under -cl-fast-relaxed-math.
// Programs expect of these what GPUs give, so they keep about 20 bits and the usual infinities.
#define REAL_BITS 32
#include "builtins/real/exponential.h"
#include "builtins/real/logarithm.h"

/// Results that would be subnormal are 0, and those above 2^127.5 are infinite.
BUILTIN float native_exp2(float x) {
  x = at_most(at_least(x, -127), 128);
  const float offset = ROUNDER + EXPONENT_BIAS, offset_k = x + offset;
  return POLYNOMIAL(x - (offset_k - offset), 1, EXP2_P) * from_bits(bits_of(offset_k) << FRACTION_BITS);
}

BUILTIN float native_log2(float x) {
  const Split parts = split(x);
  return mul_add(parts.f, POLYNOMIAL(parts.f, QUICK_LOG2_P), parts.e);
}

/// The angle in turns, from -1/2 to 1/2.
HELPER float turns(float x) {
  x *= R(0.5 * M_1_PI);
  return x - nearest_whole(x);
}

BUILTIN float native_sin(float x) { return turns(x) * POLYNOMIAL(turns(x) * turns(x), QUICK_SIN_P); }
BUILTIN float native_cos(float x) { return POLYNOMIAL(turns(x) * turns(x), 1, QUICK_COS_P); }
BUILTIN float native_tan(float x) { return native_sin(x) / native_cos(x); }
BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * R(M_LN10 / M_LN2)); }
BUILTIN float native_log(float x) { return native_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return native_log2(x) * R(M_LN2 / M_LN10); }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
BUILTIN float native_divide(float x, float y) { return x / y; }
BUILTIN float native_recip(float x) { return 1 / x; }
BUILTIN float native_sqrt(float x) { return root(x); }
BUILTIN float native_rsqrt(float x) { return rsqrt(x); }

#define SAME_AS(name, other) \
  BUILTIN float name(float x) { return other(x); }
SAME_AS(half_cos, cos)
SAME_AS(half_exp, exp)
SAME_AS(half_exp2, exp2)
SAME_AS(half_exp10, exp10)
SAME_AS(half_log, native_log)
SAME_AS(half_log2, native_log2)
SAME_AS(half_log10, native_log10)
SAME_AS(half_recip, native_recip)
SAME_AS(half_rsqrt, rsqrt)
SAME_AS(half_sin, sin)
SAME_AS(half_sqrt, root)
SAME_AS(half_tan, tan)
BUILTIN float half_divide(float x, float y) { return x / y; }
BUILTIN float half_powr(float x, float y) { return exp2(y * native_log2(x)); }

SAME_AS(__relaxed_sin, native_sin)
SAME_AS(__relaxed_cos, native_cos)

BUILTIN float __relaxed_sincos(float x, float* cos_x) {
  *cos_x = native_cos(x);
  return native_sin(x);
}

BUILTIN float __relaxed_powr(float x, float y) { return pick(y == 0, 1.0f, exp2(y * log2(x))); }

HELPER float signed_power(float x, float y, uint parity) {
  return pick(y == 2, x * x, flipped_by(__relaxed_powr(magnitude(x), y), bits_of(x) & parity << 31));
}

BUILTIN float __relaxed_pow(float x, float y) { return signed_power(x, y, (int)at_most(magnitude(y), 0x1p30f)); }
BUILTIN float __relaxed_pown(float x, int n) { return signed_power(x, n, n); }
