// fmod, remainder and remquo, all exact.
#include "builtins/real/arithmetic.h"

HELPER int field_of(real x) { return __builtin_elementwise_max((int)(bits_of(x) >> FRACTION_BITS), 1); }
HELPER ulong significand_of(real x) { return bits_of(x) - ((ubits)(field_of(x) - 1) << FRACTION_BITS); }

/// a modulo b, for any a and b that are not negative, by long division of their significands.
SLOW_PATH real long_modulo(real a, real b) {
  if (!(a < INF) | !(b > 0)) return NOT_A_NUMBER;
  if (a < b) return a;
  ulong rest = significand_of(a);
  int shift = field_of(a) - field_of(b);
#pragma nounroll
  do {
    const int step = __builtin_elementwise_min(shift, 63 - FRACTION_BITS);
    rest = (rest << step) % significand_of(b);
    shift -= step;
  } while (shift > 0);
  return R((long)rest) * (1 / LEAST_WHOLE) * from_bits((ubits)field_of(b) << FRACTION_BITS);
}

typedef struct {
  int quotient;  // Right in its low 7 bits.
  real rest;
} Division;

// The rounded quotient is the true one or one more, and the rest is exact for either.
HELPER Division divide(real a, real b) {
  real ratio = a / b;
  if (UNLIKELY(!(ratio < pick(HAS_FMA, R(0x1p22), BY_TYPE(0x1p11f, 0x1p22))))) {
    a = long_modulo(a, 128 * b);
    ratio = a / b;
  }
  const int quotient = pick(ratio == ratio, (int)ratio, 0);
  const real q = quotient, in_halves = a - q * leading_half(b) - q * (b - leading_half(b));
  const real rest = pick(ratio < 1, a, pick(HAS_FMA, __builtin_elementwise_fma(-q, b, a), in_halves));
  return (Division){quotient - (rest < 0), pick(rest < 0, rest + b, rest)};
}

BUILTIN real fmod(real x, real y) { return with_sign_of(divide(magnitude(x), magnitude(y)).rest, x); }

HELPER Division divide_to_nearest(real x, real y) {
  const Division down = divide(magnitude(x), magnitude(y));
  const real other = magnitude(y) - down.rest;
  const bool goes_up = (down.rest > other) | ((down.rest == other) & down.quotient);
  return (Division){down.quotient + goes_up, flipped_by(pick(goes_up, -other, down.rest), bits_of(x))};
}

BUILTIN real remainder(real x, real y) { return divide_to_nearest(x, y).rest; }

BUILTIN real remquo(real x, real y, int* quotient) {
  const Division nearest = divide_to_nearest(x, y);
  const int low_bits = nearest.quotient & 127;
  *quotient = pick(is_negative(x) != is_negative(y), -low_bits, low_bits);
  return nearest.rest;
}
