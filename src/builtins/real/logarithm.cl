// Logarithms and inverse hyperbolic functions.
#include "builtins/real/logarithm.h"

BUILTIN real log(real x) {
  const Split parts = split(x);
  return mul_add(parts.e, R(M_LN2), reduced_log(parts.f));
}

BUILTIN real log2(real x) {
  const Split parts = split(x);
  return mul_add(reduced_log(parts.f), R(M_LOG2E), parts.e);
}

BUILTIN real log10(real x) {
  const Split parts = split(x);
  const real rounding_of_log10e = BY_TYPE(-2.32606e-8f, 2.52908e-17);  // Relative.
  const real tail = log_tail(parts.f, parts.f * rounding_of_log10e) * R(M_LOG10E);
  return mul_add(parts.e, LOG10_2_HIGH, mul_add(parts.f, R(M_LOG10E), mul_add(parts.e, LOG10_2_LOW, tail)));
}

/// log(1 + x) + doublings ln 2. Only e is taken from the rounded sum 1 + x.
HELPER real shifted_log1p(real x, real doublings) {
  const real e = split_normal(1 + x).e;
  const real four_times_scale = from_bits(bits_of(ROUNDER + (EXPONENT_BIAS + 2) - e) << FRACTION_BITS);
  const real f = mul_add(x * four_times_scale, R(0.25), mul_add(four_times_scale, R(0.25), R(-1)));
  const real k = e + doublings;
  const Pair sum = exact_sum(k * LN2_HIGH, f);
  return unless_special_log(1 + x, sum.high + log_tail(f, mul_add(k, LN2_LOW, sum.low)));
}

BUILTIN real log1p(real x) { return with_sign_of(shifted_log1p(x, 0), x); }

/// From here on, asinh x and acosh x are log 2x.
#define LARGE R(0x1p60)

BUILTIN real asinh(real x) {
  const real a = magnitude(x), excess = a + a * a / (1 + root(mul_add(a, a, R(1))));
  return with_sign_of(shifted_log1p(pick(a > LARGE, a, excess), pick(a > LARGE, R(1), R(0))), x);
}

BUILTIN real acosh(real x) {
  const real t = x - 1, excess = t + root(mul_add(t, t, t + t));
  return pick(x < 1, NOT_A_NUMBER, shifted_log1p(pick(x > LARGE, x, excess), pick(x > LARGE, R(1), R(0))));
}

BUILTIN real atanh(real x) {
  const real a = magnitude(x);
  return with_sign_of(R(0.5) * shifted_log1p((a + a) / (1 - a), 0), x);
}
