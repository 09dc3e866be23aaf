// Roots by Newton's method, and lengths that neither overflow nor underflow.
#pragma once

#include "builtins/real/arithmetic.h"

/// 1 / sqrt(x) for a positive normal x. A square root and a division would each take longer than all of this.
HELPER real inverse_root(real x) {
  // The guess halves the exponent, and is scaled so that the first step needs no factor of 1/2. That step gives
  // 10 bits, and one of the third order 30.
  real y = from_bits(BY_TYPE(0x5f0b3892, 0x5fe1671240000000) - (bits_of(x) >> 1));
  y *= mul_add(-x * y, y, R(1.89099015));
  real error = mul_add(-x * y, y, R(1));
  y = mul_add(y * error, mul_add(error, R(0.375), R(0.5)), y);
  if (IS_FLOAT) return y;
  error = mul_add(-x * y, y, R(1));
  return mul_add(y * R(0.5), error, y);
}

/// Large enough that subnormal squares may be flushed to zero.
#define LEAST_SAFE_SUM BY_TYPE(0x1p-100f, 0x1p-960)

/// Whether a sum of squares has lost nothing to overflow or underflow.
HELPER bool is_safe_sum(real sum) { return is_within(sum, LEAST_SAFE_SUM, INF); }

// What to multiply the numbers by where their sum of squares is not safe, and its inverse. They shrink no further than
// they must, since a small element may become subnormal.
#define GROWTH BY_TYPE(0x1p100f, 0x1p600)
#define SHRINKAGE BY_TYPE(0x1p-65f, 0x1p-513)
HELPER real safe_scale(real sum) { return pick(sum < 1, GROWTH, SHRINKAGE); }
HELPER real safe_scale_inverse(real sum) { return pick(sum < 1, 1 / GROWTH, 1 / SHRINKAGE); }
