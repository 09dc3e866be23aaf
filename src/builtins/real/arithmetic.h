// Polynomials, and arithmetic that keeps what rounding would lose.
#pragma once

#include "builtins/real/coefficients.h"
#include "builtins/real/real.h"

/// Horner's rule over every `stride`th coefficient.
HELPER real horner(real x, const real* coefficients, int count, int stride) {
  int i = (count - 1) / stride * stride;
  real sum = coefficients[i];
#pragma unroll
  for (i -= stride; i >= 0; i -= stride) sum = mul_add(sum, x, coefficients[i]);
  return sum;
}

/// A long polynomial runs as two chains, of its odd and its even terms, to halve the latency.
HELPER real polynomial(real x, const real* coefficients, int count) {
  if (count < 9) return horner(x, coefficients, count, 1);
  const real even = horner(x * x, coefficients + 1, count - 1, 2), odd = horner(x * x, coefficients + 2, count - 2, 2);
  return mul_add(mul_add(odd, x, even), x, coefficients[0]);
}

#define COUNT_OF(...) (int)(sizeof((real[]){__VA_ARGS__}) / sizeof(real))
#define POLYNOMIAL(x, ...) polynomial(x, (real[]){__VA_ARGS__}, COUNT_OF(__VA_ARGS__))
#define HORNER(x, ...) horner(x, (real[]){__VA_ARGS__}, COUNT_OF(__VA_ARGS__), 1)
#define RATIONAL(x, name) (HORNER(x, name##_P) / HORNER(x, name##_Q))

/// A number held as a sum, in which `low` is far smaller than `high`.
typedef struct {
  real high, low;
} Pair;

/// The leading half of the significand, so that products of two halves are exact.
HELPER real leading_half(real x) { return from_bits(bits_of(x) & (ubits)-1 << BY_TYPE(12, 27)); }

/// `rounded` - a * b, from four partial products.
HELPER real excess_of_product(real rounded, real a, real b) {
  const real a_high = leading_half(a), a_low = a - a_high, b_high = leading_half(b), b_low = b - b_high;
  return rounded - a_high * b_high - a_high * b_low - a_low * b_high - a_low * b_low;
}

HELPER Pair exact_product(real a, real b) {
  const real high = a * b;
  return (Pair){high, pick(HAS_FMA, __builtin_elementwise_fma(a, b, -high), -excess_of_product(high, a, b))};
}

/// Needs |large| >= |small|, or `large` to be 0.
HELPER Pair exact_sum(real large, real small) {
  const real high = large + small;
  return (Pair){high, (large - high) + small};
}

/// a * b + c, accurate on every device even where the two terms cancel.
HELPER real cancelling_mul_add(real a, real b, real c) {
  return pick(HAS_FMA, __builtin_elementwise_fma(a, b, c), (a * b + c) - excess_of_product(a * b, a, b));
}

/// Whether low <= x < high, in one comparison. The bounds are positive.
HELPER bool is_within(real x, real low, real high) { return bits_of(x) - bits_of(low) < bits_of(high) - bits_of(low); }

HELPER bool is_positive_normal(real x) { return is_within(x, LEAST_NORMAL, INF); }

// ln 2 and log10 2, with so few bits in the first part that its product with an exponent is exact.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa4p-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43)
#define LOG10_2_HIGH BY_TYPE(0x1.344p-2f, 0x1.34413509f7p-2)
#define LOG10_2_LOW BY_TYPE(0x1.3509f8p-18f, 0x1.3fde623e2566bp-43)
