#include "builtins/maths_table.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::test {
namespace {

template <class T>
constexpr T pi = std::numbers::pi_v<T>;

/// Exactly `remainder(x, 2)`, which the C library is slow to find for large numbers.
template <class T>
T within_a_turn(T x) {
  return x - 2 * std::rint(x / 2);
}

template <class T>
T sin_pi(T x) {
  const T turn = within_a_turn(x);
  const T angle = std::abs(turn) > 0.5 ? std::copysign(1, turn) - turn : turn;
  return angle == 0 ? std::copysign(0, x) : std::sin(pi<T> * angle);
}

template <class T>
T cos_pi(T x) {
  return std::sin(pi<T> * (0.5 - std::abs(within_a_turn(x))));
}

template <class T>
T power_of_positive(T x, T y) {
  const bool is_indefinite = (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return x < 0 || is_indefinite || std::isunordered(x, y) ? NAN : std::pow(std::abs(x), y);
}

// The exponent 1/n is inexact, and the second factor makes up for it.
template <class T>
T nth_root(T x, T n) {
  const bool is_odd = std::fmod(n, 2) != 0;
  if (n == 0 || (x < 0 && !is_odd)) return NAN;
  T size = std::pow(std::abs(x), 1 / n);
  if (std::isnormal(size)) size *= 1 + std::fma(-1 / n, n, T{1}) / n * std::log(std::abs(x));
  return is_odd ? std::copysign(size, x) : size;
}

// Of two zeros, the C library may give either.
template <class T>
T by_value(T x, T y, bool larger) {
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) ? y : x;
  return (larger ? x > y : x < y) ? x : y;
}

template <class T>
T by_magnitude(T x, T y, bool larger) {
  if (!std::islessgreater(std::abs(x), std::abs(y))) return by_value(x, y, larger);
  return (std::abs(x) > std::abs(y)) == larger ? x : y;
}

// glibc's powl takes -2^63 for odd.
template <class T>
T power(T x, T y) {
  return std::pow(y == -0x1p63 ? std::abs(x) : x, y);
}

// The wider type would round a difference twice.
template <class T>
T positive_difference(T x, T y) {
  return std::fdim(static_cast<double>(x), static_cast<double>(y));
}

template <class Reference>
MathsFunction entry(const char* name, Operands operands, double ulps, double half_ulps, Reference reference) {
  return {name, operands, ulps, half_ulps, reference, reference};
}

}  // namespace

#define ENTRY(name, operands, ulps, half_ulps, value) \
  entry(#name, Operands::operands, ulps, half_ulps, []<class T>(T x, [[maybe_unused]] T y) -> T { return value; })
#define LIBM_1(name, ulps, half_ulps) ENTRY(name, one, ulps, half_ulps, std::name(x))
#define LIBM_2(name, ulps, half_ulps) ENTRY(name, two, ulps, half_ulps, std::name(x, y))

const std::vector<MathsFunction>& maths_functions() {
  static const std::vector<MathsFunction> functions{
      LIBM_1(acos, 4, 2),
      LIBM_1(acosh, 4, 2),
      ENTRY(acospi, one, 5, 2, std::acos(x) / pi<T>),
      LIBM_1(asin, 4, 2),
      LIBM_1(asinh, 4, 2),
      ENTRY(asinpi, one, 5, 2, std::asin(x) / pi<T>),
      LIBM_1(atan, 5, 2),
      LIBM_2(atan2, 6, 2),
      ENTRY(atan2pi, two, 6, 2, std::atan2(x, y) / pi<T>),
      LIBM_1(atanh, 5, 2),
      ENTRY(atanpi, one, 5, 2, std::atan(x) / pi<T>),
      LIBM_1(cbrt, 2, 2),
      LIBM_1(ceil, 0, 0),
      LIBM_2(copysign, 0, 0),
      LIBM_1(cos, 4, 2),
      LIBM_1(cosh, 4, 2),
      ENTRY(cospi, one, 4, 2, cos_pi(x)),
      ENTRY(degrees, one, 2, 2, x * 180 / pi<T>),
      LIBM_1(erf, 16, 4),
      LIBM_1(erfc, 16, 4),
      LIBM_1(exp, 3, 2),
      ENTRY(exp10, one, 3, 2, std::pow(T{10}, x)),
      LIBM_1(exp2, 3, 2),
      LIBM_1(expm1, 3, 2),
      LIBM_1(fabs, 0, 0),
      ENTRY(fdim, two, 0.5, 0.5, positive_difference(x, y)),
      LIBM_1(floor, 0, 0),
      ENTRY(fmax, two, 0, 0, by_value(x, y, true)),
      ENTRY(fmin, two, 0, 0, by_value(x, y, false)),
      LIBM_2(fmod, 0, 0),
      LIBM_2(hypot, 4, 2),
      ENTRY(ldexp, with_int, 0.5, 0.5, std::ldexp(x, static_cast<int>(y))),
      LIBM_1(log, 3, 2),
      LIBM_1(log10, 3, 2),
      LIBM_1(log1p, 2, 2),
      LIBM_1(log2, 3, 2),
      LIBM_1(logb, 0, 0),
      ENTRY(maxmag, two, 0, 0, by_magnitude(x, y, true)),
      ENTRY(minmag, two, 0, 0, by_magnitude(x, y, false)),
      ENTRY(pow, two, 16, 4, power(x, y)),
      ENTRY(pown, with_int, 16, 4, std::pow(x, y)),
      ENTRY(powr, two, 16, 4, power_of_positive(x, y)),
      ENTRY(radians, one, 2, 2, x * pi<T> / 180),
      LIBM_2(remainder, 0, 0),
      LIBM_1(rint, 0, 0),
      ENTRY(rootn, with_int, 16, 4, nth_root(x, y)),
      LIBM_1(round, 0, 0),
      ENTRY(rsqrt, one, 2, 1, 1 / std::sqrt(x)),
      LIBM_1(sin, 4, 2),
      LIBM_1(sinh, 4, 2),
      ENTRY(sinpi, one, 4, 2, sin_pi(x)),
      LIBM_1(sqrt, 3, 0.5),
      LIBM_1(tan, 5, 2),
      LIBM_1(tanh, 5, 2),
      ENTRY(tanpi, one, 6, 2, sin_pi(x) / cos_pi(x)),
      LIBM_1(tgamma, 16, 4),
      LIBM_1(trunc, 0, 0),
  };
  return functions;
}

const MathsFunction& maths_function(const std::string& name) {
  return *std::ranges::find(maths_functions(), name, &MathsFunction::name);
}

}  // namespace weft::test
