// The steps that the logarithms share: x = 2^e (1 + f), where e is whole and 1 + f lies between the roots of 1/2 and 2.
#pragma once

#include "builtins/real/arithmetic.h"

typedef struct {
  real e, f;
} Split;

HELPER Split split_normal(real x) {
  const ubits least = bits_of(R(M_SQRT1_2));
#if IS_FLOAT
  const ubits shifted = bits_of(x) - least;
  const real e = (sbits)shifted >> FRACTION_BITS;
#else
  // Without a conversion from 64 bits, which AVX2 lacks.
  const ubits shifted = bits_of(x) + (bits_of(1) - least);
  const real e = from_bits(shifted >> FRACTION_BITS | bits_of(LEAST_WHOLE)) - (LEAST_WHOLE + EXPONENT_BIAS);
#endif
  return (Split){e, from_bits((shifted & FRACTION_MASK) + least) - 1};
}

HELPER Split split_positive(real x) {
  const bool is_subnormal = x < LEAST_NORMAL;
  const Split parts = split_normal(pick(is_subnormal, x * LEAST_WHOLE, x));
  return (Split){pick(is_subnormal, parts.e - FRACTION_BITS, parts.e), parts.f};
}

/// The logarithm of x if that is infinite or a NaN, and otherwise `finite`.
HELPER real unless_special_log(real x, real finite) {
  return pick(x > 0, pick(x == INF, INF, finite), pick(x == 0, -INF, NOT_A_NUMBER));
}

/// Where the logarithm is infinite or a NaN, so is `e`.
HELPER Split split(real x) {
  Split parts = split_normal(x);
  if (UNLIKELY(!is_positive_normal(x))) {
    parts = split_positive(x);
    parts.e = unless_special_log(x, parts.e);
  }
  return parts;
}

/// log(1 + f) - f + addend.
HELPER real log_tail(real f, real addend) {
#if IS_FLOAT
  return mul_add(f * f, POLYNOMIAL(f, LOG1P_P), addend);
#else
  // It is 2 atanh s, and 2 s = f - s f.
  const real s = f / (2 + f), z = s * s;
  return mul_add(s, mul_add(z + z, POLYNOMIAL(z, ATANH_P), -f), addend);
#endif
}

HELPER real reduced_log(real f) { return log_tail(f, f); }

/// The natural logarithm, to about 6 more bits than a float holds or 11 more than a double.
HELPER Pair precise_log(Split x) {
  const real f = x.f, inverse = 1 / (2 + f), s = f * inverse;
  const real s_low = cancelling_mul_add(-s, f, mul_add(s, R(-2), f)) * inverse;
#if IS_FLOAT
  const real z = s * s;
  const Pair atanh_s = {s, mul_add(z, mul_add(s, POLYNOMIAL(z, ATANH_P), s_low), s_low)};
#else
  const Pair square = exact_product(s, s), cube = exact_product(square.high, s),
             third = exact_product(cube.high, 1.0 / 3);
  const real z = square.high, third_low = mul_add(mul_add(square.low, s, cube.low), 1.0 / 3, third.low);
  const real tail = cube.high * mul_add(z, POLYNOMIAL(z, ATANH_TAIL_P), 0x1.5555555555555p-56);
  Pair atanh_s = exact_sum(s, third.high);
  atanh_s.low += mul_add(mul_add(z, z, z), s_low, s_low) + third_low + tail;
#endif
  const Pair sum = exact_sum(x.e * LN2_HIGH, 2 * atanh_s.high);
  return exact_sum(sum.high, mul_add(atanh_s.low, R(2), mul_add(x.e, LN2_LOW, sum.low)));
}
