// The maths functions whose results are exact or correctly rounded.
#include "builtins/real/real.h"

BUILTIN real fabs(real x) { return magnitude(x); }
BUILTIN real copysign(real x, real y) { return with_sign_of(x, y); }
BUILTIN real sqrt(real x) { return root(x); }
BUILTIN real fma(real a, real b, real c) { return __builtin_elementwise_fma(a, b, c); }
BUILTIN real mad(real a, real b, real c) { return mul_add(a, b, c); }

BUILTIN real floor(real x) { return __builtin_elementwise_floor(x); }
BUILTIN real ceil(real x) { return __builtin_elementwise_ceil(x); }
BUILTIN real trunc(real x) { return __builtin_elementwise_trunc(x); }
BUILTIN real rint(real x) { return nearest_whole(x); }
BUILTIN real round(real x) { return trunc(x + with_sign_of(from_bits(bits_of(R(0.5)) - 1), x)); }

// LLVM's minnum and maxnum may give either zero for -0 and +0, and plans would differ.
BUILTIN real fmax(real x, real y) { return pick(y != y, x, pick(x > y, x, y)); }
BUILTIN real fmin(real x, real y) { return pick(y != y, x, pick(x < y, x, y)); }
BUILTIN real maxmag(real x, real y) { return pick(fabs(x) > fabs(y), x, pick(fabs(y) > fabs(x), y, fmax(x, y))); }
BUILTIN real minmag(real x, real y) { return pick(fabs(x) < fabs(y), x, pick(fabs(y) < fabs(x), y, fmin(x, y))); }
BUILTIN real fdim(real x, real y) { return pick(x <= y, R(0), x - y); }

BUILTIN real fract(real x, real* whole) {
  *whole = floor(x);
  const real fraction = at_most(x - floor(x), from_bits(bits_of(R(1)) - 1));
  return pick((x == 0) | (fabs(x) == INF), with_sign_of(0, x), fraction);
}

BUILTIN real modf(real x, real* whole) {
  *whole = trunc(x);
  return with_sign_of(pick(fabs(x) == INF, R(0), x - trunc(x)), x);
}

BUILTIN real nan(ubits code) { return from_bits(bits_of(NOT_A_NUMBER) & ~(FRACTION_MASK >> 1) | code & FRACTION_MASK); }

BUILTIN real nextafter(real x, real y) {
  const real stepped = from_bits(bits_of(x) + pick((x < y) == (x > 0), (ubits)1, (ubits)-1));
  const real next = pick(x == 0, with_sign_of(from_bits(1), y), stepped);
  return pick((x != x) | (y != y), x + y, pick(x == y, y, next));
}

HELPER bool has_exponent(real x) { return (x != 0) & (fabs(x) < INF); }
HELPER real made_normal(real x) { return pick(fabs(x) < LEAST_NORMAL, x * LEAST_WHOLE, x); }

HELPER int exponent_of(real x) {
  const int bias = pick(fabs(x) < LEAST_NORMAL, EXPONENT_BIAS + FRACTION_BITS, EXPONENT_BIAS);
  return (int)(bits_of(fabs(made_normal(x))) >> FRACTION_BITS) - bias;
}

BUILTIN real frexp(real x, int* exponent) {
  *exponent = pick(has_exponent(x), exponent_of(x) + 1, 0);
  return pick(has_exponent(x), from_bits(bits_of(made_normal(x)) & (SIGN_BIT | FRACTION_MASK) | bits_of(R(0.5))), x);
}

BUILTIN int ilogb(real x) {
  return pick(has_exponent(x), exponent_of(x), pick(x == 0, FP_ILOGB0, pick(x != x, FP_ILOGBNAN, INT_MAX)));
}

BUILTIN real logb(real x) { return pick(has_exponent(x), R(exponent_of(x)), pick(x == 0, -INF, fabs(x))); }

// Three factors, of which the last takes all that it can. So an earlier product is subnormal only if the result is 0,
// and the result is rounded once.
BUILTIN real ldexp(real x, int n) {
  const int last = clamped(n, 1 - EXPONENT_BIAS, EXPONENT_BIAS);
  const int middle = clamped(n - last, 1 - EXPONENT_BIAS, EXPONENT_BIAS);
  const int first = clamped(n - last - middle, 1 - EXPONENT_BIAS, EXPONENT_BIAS);
  return x * power_of_two(first) * power_of_two(middle) * power_of_two(last);
}
