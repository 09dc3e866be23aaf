// Powers, as e^(y log |x|) in more than the working precision.
#include "builtins/real/exponential.h"
#include "builtins/real/logarithm.h"

/// The result is factor |x|^y. Special cases are all in `factor`, with y = 0.
typedef struct {
  Split x;
  Pair y;
  real factor;
} Power;

HELPER real evaluate(Power power, bool y_has_low) {
  const Pair log_x = precise_log(power.x);
  Pair exponent = exact_product(power.y.high, log_x.high);
  exponent.low = mul_add(power.y.high, log_x.low, exponent.low);
  if (y_has_low) exponent.low = mul_add(power.y.low, log_x.high, exponent.low);
  return power.factor * times_exp(1, exponent);
}

HELPER bool is_ordinary(real x, real y) { return is_positive_normal(x) & (magnitude(y) < INF); }
HELPER Power ordinary(real x, Pair y) { return (Power){split_normal(x), y, 1}; }

/// Any power, by the rules of `pow`. `sign` is -1, 1 or a NaN, and is the factor for a finite negative x.
HELPER Power general(real x, Pair y, real sign) {
  const real a = magnitude(x);
  const bool is_limit = (a == 0) | (a == INF) | (magnitude(y.high) == INF), is_nan = (x != x) | (y.high != y.high);
  const real size = pick(a == 1, R(1), pick((a > 1) == (y.high > 0), INF, R(0)));
  const real limit = pick(is_negative(x) & (sign < 0), -size, size);
  real factor = pick(is_nan, NOT_A_NUMBER, pick(is_limit, limit, pick(x < 0, sign, R(1))));
  factor = pick((x == 1) | (y.high == 0), R(1), factor);
  const bool is_special = is_limit | is_nan;
  return (Power){split_positive(a), {pick(is_special, R(0), y.high), pick(is_special, R(0), y.low)}, factor};
}

HELPER real sign_for(int n) { return pick(n & 1, R(-1), R(1)); }

// Squares are common, and with a constant exponent all the rest falls away.
BUILTIN real pow(real x, real y) {
  Power power = ordinary(x, (Pair){y, 0});
  if (UNLIKELY(!is_ordinary(x, y))) {
    const real parity = pick(nearest_whole(y * R(0.5)) == y * R(0.5), R(1), R(-1));
    power = general(x, power.y, pick(nearest_whole(y) == y, parity, NOT_A_NUMBER));
  }
  return pick(y == 2, x * x, evaluate(power, false));
}

BUILTIN real powr(real x, real y) {
  Power power = ordinary(x, (Pair){y, 0});
  if (UNLIKELY(!is_ordinary(x, y))) {
    const bool is_indefinite = ((y == 0) & ((x == 0) | (x == INF))) | ((x == 1) & (magnitude(y) == INF));
    power = general(x, power.y, 1);
    power.factor = pick(is_indefinite | !(x >= 0) | (y != y), NOT_A_NUMBER, power.factor);
  }
  return evaluate(power, false);
}

BUILTIN real pown(real x, int n) {
  const Pair y = {n, BY_TYPE((R(n & ~255) - R(n)) + R(n & 255), 0)};
  Power power = ordinary(x, y);
  if (UNLIKELY(!is_positive_normal(x))) power = general(x, y, sign_for(n));
  return pick(n == 2, x * x, evaluate(power, IS_FLOAT));
}

BUILTIN real rootn(real x, int n) {
  const real inverse = 1 / R(n);
  const Pair y = {inverse, cancelling_mul_add(-inverse, n, 1) * inverse};
  const real result = evaluate(general(x, y, pick(n & 1, R(-1), NOT_A_NUMBER)), true);
  return pick((n == 0) | ((x < 0) & !(n & 1)), NOT_A_NUMBER, result);
}
