// The gamma function and its logarithm. Floats are computed as doubles.
#include "builtins/real/exponential.h"
#include "builtins/real/logarithm.h"

#if IS_FLOAT
BUILTIN real tgamma(real x) { return tgamma((double)x); }
BUILTIN real lgamma(real x) { return lgamma((double)x); }
#else
/// factor e^exponent.
typedef struct {
  real factor;
  Pair exponent;
} Factorial;

/// Gamma(1 + a) for a >= 0, in the form of Lanczos's approximation.
HELPER Factorial factorial(real a) {
  const Pair base = exact_sum(at_least(a, 4), at_most(a, 4)), log_base = precise_log(split_normal(base.high));
  const Pair log_excess = exact_sum(log_base.high, -1), power = exact_product(a, log_excess.high);
  const real low = mul_add(a, log_base.low + log_excess.low, power.low) + base.low * (a + 0.5) / base.high;
  const real bounded = at_most(a, 0x1p40);
  return (Factorial){root(base.high) * RATIONAL(bounded, GAMMA), {power.high, low}};
}

// Gamma(a) = Gamma(1 + a) / a, and Gamma(-a) = -pi / (sin(pi a) Gamma(1 + a)).
BUILTIN real tgamma(real x) {
  const real a = magnitude(x), direction = with_sign_of(1, x);
  const Factorial f = factorial(at_most(a, 200));
  const real factor = pick(x < 0, M_PI, f.factor) / pick(x < 0, sinpi(x) * f.factor, a);
  const real result = times_exp(factor, (Pair){direction * f.exponent.high, direction * f.exponent.low});
  const real at_whole = pick(x < 0, NOT_A_NUMBER, pick(x <= 16, nearest_whole(result), result));
  return pick(a < 0x1p-60, 1 / x, pick(x > 172, INF, pick(nearest_whole(x) == x, at_whole, result)));
}

BUILTIN real lgamma(real x) {
  const real a = magnitude(x);
  const Factorial f = factorial(a);
  const real exponent = f.exponent.high + pick(a < 0x1p40, f.exponent.low, 0.0);
  const real rest = log(pick(a < 0x1p-60, a, pick(x < 0, magnitude(sinpi(x)) * f.factor * M_1_PI, a / f.factor)));
  const real general = pick(a < 0x1p-60, 0.0, pick(x < 0, -exponent, exponent)) - rest;
  const real near_zeros = (x - 1) * (x - 2) * RATIONAL(x, LGAMMA) + 0;
  const bool is_pole = (x <= 0) & (nearest_whole(x) == x);
  return pick(is_pole | (x == INF), INF, pick((x >= 0.5) & (x <= 4), near_zeros, general));
}
#endif

BUILTIN real lgamma_r(real x, int* sign) {
  const real sine = sinpi(x);
  *sign = pick(x > 0, 1, (sine > 0) - (sine < 0));
  return lgamma(x);
}
