// rsqrt, cbrt and hypot.
#include "builtins/real/roots.h"

BUILTIN real rsqrt(real x) {
  real result = inverse_root(x);
  if (UNLIKELY(!is_positive_normal(x))) result = 1 / root(x);
  return result;
}

BUILTIN real cbrt(real x) {
  // Towards 1, so that the cubes below are normal.
  const real size = magnitude(x), a = size * pick(size < 1, R(0x1p60), R(0x1p-60));
  // y approaches 1 / cbrt(a), from a third of the exponent.
  const int top = bits_of(a) >> (REAL_BITS - 32);
  const int guess = mul_add((float)top, -1.0f / 3, (float)BY_TYPE(0x54a23300, 0x553ef100));
  real y = from_bits((ubits)(uint)guess << (REAL_BITS - 32));
#pragma unroll
  for (int step = 0; step < BY_TYPE(1, 2); ++step) {
    const real error = mul_add(-a * y, y * y, R(1));
    y = mul_add(y * error, POLYNOMIAL(error, 1.0 / 3, 2.0 / 9, 14.0 / 81), y);
  }
  const real estimate = a * (y * y);
  const real result = mul_add(mul_add(-estimate * estimate, estimate, a), y * y * R(1.0 / 3), estimate);
  return pick((x == 0) | (size == INF), x, with_sign_of(result * pick(size < 1, R(0x1p-20), R(0x1p20)), x));
}

BUILTIN real hypot(real x, real y) {
  const real sum = mul_add(x, x, y * y);
  real result = root(sum);
  if (UNLIKELY(!is_safe_sum(sum))) {
    const real a = x * safe_scale(sum), b = y * safe_scale(sum);
    result =
        pick((magnitude(x) == INF) | (magnitude(y) == INF), INF, root(mul_add(a, a, b * b)) * safe_scale_inverse(sum));
  }
  return result;
}
