// Exponential and hyperbolic functions.
#include "builtins/real/exponential.h"

BUILTIN real exp(real x) {
  const Reduced reduced = reduce_by_ln2(within_scale(x, R(M_LN2)));
  return scaled(reduced_exp(reduced.r), reduced.offset_k);
}

BUILTIN real exp2(real x) {
  x = within_scale(x, 1);
  const real offset_k = x + SCALE_OFFSET;
  return scaled(POLYNOMIAL(x - (offset_k - SCALE_OFFSET), 1, EXP2_P), offset_k);
}

BUILTIN real exp10(real x) {
  x = within_scale(x, R(M_LN2 / M_LN10));
  const real offset_k = mul_add(x, R(M_LN10 / M_LN2), SCALE_OFFSET), k = offset_k - SCALE_OFFSET;
  return scaled(POLYNOMIAL(mul_add(k, -LOG10_2_LOW, mul_add(k, -LOG10_2_HIGH, x)), 1, EXP10_P), offset_k);
}

/// From here on, e^-x is lost beside 1.
#define SATURATED BY_TYPE(20.0f, 40.0)
/// From here on, e^x / 2 overflows.
#define OVERFLOWING BY_TYPE(89.5f, 710.5)

// Computed at half its size, since 2^k may overflow where the result does not.
BUILTIN real expm1(real x) {
  const Reduced reduced = reduce_by_ln2(at_least(x, -SATURATED));
  const real scale = scale_of(reduced.offset_k, -1), excess = reduced_expm1(reduced.r);
  const real result = 2 * mul_add(scale, excess, scale - R(0.5));
  return pick(magnitude(x) < R(0x1p-60), x, pick(x > BY_TYPE(89, 710), INF, result));
}

BUILTIN real tanh(real x) {
  const Reduced reduced = reduce_by_ln2(at_most(2 * magnitude(x), SATURATED));
  const real scale = scale_of(reduced.offset_k, 0), excess = mul_add(scale, reduced_expm1(reduced.r), scale - 1);
  return with_sign_of(excess / (excess + 2), x);
}

/// sinh |x| if `sign` is -1 and cosh x if it is 1, by the formulas for a sum of k ln 2 and r.
HELPER real hyperbolic(real x, real sign) {
  const Reduced reduced = reduce_by_ln2(at_most(magnitude(x), OVERFLOWING));
  const real r = reduced.r, z = r * r;
  const real sinh_r = mul_add(r * z, POLYNOMIAL(z, SINH_P), r), cosh_r_excess = z * POLYNOMIAL(z, COSH_P);
  const real rising = scale_of(reduced.offset_k, -2);
  const real falling = sign * from_bits(2 * bits_of(R(0.25)) - bits_of(at_most(rising, R(0x1p60))));
  return 2 * (mul_add(rising - falling, sinh_r, (rising + falling) * cosh_r_excess) + (rising + falling));
}

BUILTIN real sinh(real x) { return with_sign_of(at_least(hyperbolic(x, -1), magnitude(x)), x); }
BUILTIN real cosh(real x) { return hyperbolic(x, 1); }
