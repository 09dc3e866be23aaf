// Inverse trigonometric functions, in radians and in half turns.
#include "builtins/real/arithmetic.h"

/// What rounding takes from pi/2.
#define PI_2_LOW BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)

/// atan q if not `is_steep`, and otherwise atan(1/q). 0 <= q <= 1.
HELPER real first_quadrant_atan(real q, bool is_steep) {
  const real z = q * q, angle = mul_add(q * z, POLYNOMIAL(z, ATAN_P), q);
  return pick(is_steep, R(M_PI_2) - (angle - PI_2_LOW), angle);
}

BUILTIN real atan(real x) {
  const real a = magnitude(x);
  return with_sign_of(first_quadrant_atan(pick(a > 1, 1 / a, a), a > 1), x);
}

BUILTIN real atan2(real y, real x) {
  const real across = magnitude(x), up = magnitude(y), q = at_most(up, across) / at_least(across, up);
  const bool is_diagonal = across == up;
  const real angle = pick(is_diagonal, pick(up == 0, R(0), R(M_PI_4)), first_quadrant_atan(q, up > across));
  return with_sign_of(pick(is_negative(x), R(M_PI) - angle, angle), y);
}

/// asin a up to 1/2. Above that it is half of acos a, which is asin(sqrt((1 - a) / 2)).
HELPER real reduced_asin(real a) {
  const real z = pick(a > R(0.5), mul_add(a, R(-0.5), R(0.5)), a * a), s = pick(a > R(0.5), root(z), a);
  return mul_add(s * z, POLYNOMIAL(z, ASIN_P), s);
}

BUILTIN real asin(real x) {
  const real angle = reduced_asin(magnitude(x));
  return with_sign_of(pick(magnitude(x) > R(0.5), mul_add(angle, R(-2), R(M_PI_2)), angle), x);
}

BUILTIN real acos(real x) {
  const real angle = with_sign_of(reduced_asin(magnitude(x)), x);
  return pick(magnitude(x) > R(0.5), mul_add(angle, R(2), pick(x < 0, R(M_PI), R(0))), R(M_PI_2) - angle);
}

BUILTIN real atanpi(real x) { return atan(x) * R(M_1_PI); }
BUILTIN real atan2pi(real y, real x) { return atan2(y, x) * R(M_1_PI); }
BUILTIN real asinpi(real x) { return asin(x) * R(M_1_PI); }
BUILTIN real acospi(real x) { return acos(x) * R(M_1_PI); }
