// The steps that the exponential functions share: e^x = 2^k e^r, where k is whole and |r| <= ln(2) / 2.
#pragma once

#include "builtins/real/arithmetic.h"

/// k is kept as its sum with this, whose low bits are k plus twice the exponent's bias.
#define SCALE_OFFSET (ROUNDER + 2 * EXPONENT_BIAS)

/// Limits x where the result is 0 or infinite anyway. `ln2` is the logarithm of 2 to the function's base.
HELPER real within_scale(real x, real ln2) {
  return at_most(at_least(x, -2 * EXPONENT_BIAS * ln2), 2 * EXPONENT_BIAS * ln2);
}

/// x 2^k. Two factors reach both subnormal numbers and infinity, and round once.
HELPER real scaled(real x, real offset_k) {
  const ubits first = bits_of(offset_k) >> 1 << FRACTION_BITS;
  return x * from_bits(first) * from_bits((bits_of(offset_k) << FRACTION_BITS) - first);
}

/// 2^(k + more), which must be normal.
HELPER real scale_of(real offset_k, int more) {
  return from_bits((bits_of(offset_k) + (more - EXPONENT_BIAS)) << FRACTION_BITS);
}

typedef struct {
  real offset_k, r;
} Reduced;

HELPER Reduced reduce_by_ln2(real x) {
  const real offset_k = mul_add(x, R(M_LOG2E), SCALE_OFFSET), k = offset_k - SCALE_OFFSET;
  return (Reduced){offset_k, mul_add(k, -LN2_LOW, mul_add(k, -LN2_HIGH, x))};
}

HELPER real reduced_exp(real r) { return POLYNOMIAL(r, 1, EXP_P); }
HELPER real reduced_expm1(real r) { return mul_add(r * r, POLYNOMIAL(r, EXPM1_P), r); }

/// factor e^x, where the power alone might overflow or be subnormal.
HELPER real times_exp(real factor, Pair x) {
  const real high = within_scale(x.high, R(M_LN2));
  const Reduced reduced = reduce_by_ln2(high);
  const real excess = reduced_expm1(reduced.r + pick(high == x.high, x.low, R(0)));
  return scaled(mul_add(factor, excess, factor), reduced.offset_k);
}
