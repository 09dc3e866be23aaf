// Common functions.
#include "builtins/real/real.h"

BUILTIN real max(real x, real y) { return at_least(x, y); }
BUILTIN real min(real x, real y) { return at_most(x, y); }
BUILTIN real clamp(real x, real low, real high) { return fmin(fmax(x, low), high); }
BUILTIN real degrees(real radians) { return radians * R(180 / M_PI); }
BUILTIN real radians(real degrees) { return degrees * R(M_PI / 180); }
BUILTIN real mix(real x, real y, real a) { return mul_add(y - x, a, x); }
BUILTIN real step(real edge, real x) { return pick(x < edge, R(0), R(1)); }
BUILTIN real sign(real x) { return pick(x != x, R(0), pick(x == 0, x, with_sign_of(1, x))); }

BUILTIN real smoothstep(real edge0, real edge1, real x) {
  const real t = clamp((x - edge0) / (edge1 - edge0), R(0), R(1));
  return t * t * mul_add(t, R(-2), R(3));
}
