// OpenCL's scalar types on the host: their names, awkward and random values, and errors in ulps.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace weft::test {

using Half = _Float16;

/// How many inputs a test tries, where it does not try all.
inline constexpr size_t case_count = 9600;

template <class T>
constexpr bool is_real = !std::is_integral_v<T>;

template <class T>
constexpr T by_size(size_t size, T for_1, T for_2, T for_4, T for_8) {
  if (size <= 2) return size == 1 ? for_1 : for_2;
  return size == 4 ? for_4 : for_8;
}

template <class T>
std::string type_name() {
  if (is_real<T>) return by_size<const char*>(sizeof(T), "", "half", "float", "double");
  return std::string(std::is_signed_v<T> ? "" : "u") + by_size<const char*>(sizeof(T), "char", "short", "int", "long");
}

template <class T>
constexpr int precision = by_size(sizeof(T), 0, 11, 24, 53);
template <class T>
constexpr int max_exponent = by_size(sizeof(T), 0, 15, 127, 1023);

/// The type that the reference for T is computed in.
template <class T>
using Wider = std::conditional_t<sizeof(T) == 8, long double, double>;

template <class... Types>
struct TypeList {
  /// Calls `visit` with a value of each type.
  static void each(auto visit) { (visit(Types{}), ...); }
};
using Integers = TypeList<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;
using Reals = TypeList<Half, float, double>;

void each_type(auto visit) {
  Integers::each(visit);
  Reals::each(visit);
}

/// The signed integer of T's size.
template <class T>
using SignedLike = std::tuple_element_t<std::countr_zero(sizeof(T)), std::tuple<int8_t, int16_t, int32_t, int64_t>>;

template <class T>
uint64_t bits_of(T value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_bits(uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// Equal bits, or both a NaN.
template <class T>
bool same(T a, T b) {
  return bits_of(a) == bits_of(b) || (std::isnan(static_cast<double>(a)) && std::isnan(static_cast<double>(b)));
}

/// The error in units of T's last place. An exact NaN, infinity or zero must be matched, with its sign.
template <class T>
double ulps(T result, Wider<T> exact) {
  constexpr double wrong = INFINITY;
  Wider<T> value = result;
  if (exact == 0 || !std::isfinite(exact)) return same(result, static_cast<T>(exact)) ? 0 : wrong;
  if (std::isnan(value) || std::signbit(value) != std::signbit(exact)) return wrong;
  if (std::isinf(value)) {
    value = std::copysign(std::ldexp(Wider<T>{1}, max_exponent<T> + 1), value);
    if (std::abs(exact) >= std::abs(value)) return 0;
  }
  const int exponent = std::max(std::ilogb(exact), 1 - max_exponent<T>);
  return static_cast<double>(std::ldexp(std::abs(value - exact), precision<T> - 1 - exponent));
}

/// Zeros, limits, powers of two and small numbers, with their neighbours and in both signs.
template <class T>
std::vector<T> awkward_values() {
  std::vector<T> centres;
  if constexpr (is_real<T>) {
    for (const double value : {0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 127.5, 255.5, M_PI_2, M_PI, HUGE_VAL})
      centres.push_back(static_cast<T>(value));
    for (const int exponent :
         {1 - max_exponent<T>, precision<T> - 1, precision<T>, 15, 16, 31, 32, 63, 64, max_exponent<T>})
      centres.push_back(static_cast<T>(std::ldexp(1.0, exponent)));
  } else {
    for (const int exponent : {0, 2, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63})
      centres.push_back(from_bits<T>(1ULL << exponent));
  }
  std::vector<T> values;
  for (const T centre : centres) {
    for (const int step : {-1, 0, 1}) {
      const uint64_t bits = bits_of(centre) + step;
      values.push_back(from_bits<T>(bits));
      values.push_back(from_bits<T>(is_real<T> ? bits ^ (1ULL << (8 * sizeof(T) - 1)) : -bits));
    }
  }
  return values;
}

/// A quarter are any bits at all, and the rest lie where functions change most: within 2^±12, and close to 1.
template <class T>
T random_value(std::mt19937_64& random) {
  const uint64_t kind = random() % 8;
  if (kind < 2) return from_bits<T>(random());
  if constexpr (is_real<T>) {
    const double fraction = std::uniform_real_distribution(-1.0, 1.0)(random) * M_SQRT1_2;
    const int scale = static_cast<int>(random() % 12);
    if (kind == 2) return static_cast<T>(1 + std::ldexp(fraction, -2 * scale));
    return static_cast<T>(std::ldexp(fraction, kind == 3 ? -scale : scale));
  } else {
    return static_cast<T>(static_cast<int64_t>(random()) >> (random() % 64));
  }
}

/// The awkward values, and then random ones up to `count`.
template <class T>
std::vector<T> samples(size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values = awkward_values<T>();
  while (values.size() < count) values.push_back(random_value<T>(random));
  return values;
}

template <class X, class Y = X>
struct Pairs {
  std::vector<X> x;
  std::vector<Y> y;
};

/// Every pair of awkward values, and then `count` random pairs.
template <class X, class Y = X>
Pairs<X, Y> sample_pairs(size_t count, uint64_t seed) {
  Pairs<X, Y> pairs;
  for (const Y y : awkward_values<Y>()) {
    const std::vector<X> row = awkward_values<X>();
    pairs.x.append_range(row);
    pairs.y.resize(pairs.x.size(), y);
  }
  std::mt19937_64 random(seed);
  for (size_t i = 0; i < count; ++i) {
    pairs.x.push_back(random_value<X>(random));
    pairs.y.push_back(random_value<Y>(random));
  }
  return pairs;
}

}  // namespace weft::test
