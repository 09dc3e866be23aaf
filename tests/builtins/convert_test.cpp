// Conversions and stores of half, against exact arithmetic in long double.
#include <gtest/gtest.h>

#include "builtins/evaluate.h"
#include "support/opencl.h"
#include "support/text.h"

namespace weft::test {
namespace {

constexpr std::array<std::string_view, 5> modes{"", "_rte", "_rtz", "_rtp", "_rtn"};

long double rounded(long double x, std::string_view mode) {
  if (mode == "_rtz") return std::trunc(x);
  if (mode == "_rtp") return std::ceil(x);
  return mode == "_rtn" ? std::floor(x) : std::nearbyint(x);
}

template <class To>
To to_real(long double x, std::string_view mode) {
  if (x == 0 || !std::isfinite(x)) return static_cast<To>(x);
  const long double unit = std::ldexp(1.0L, std::max(std::ilogb(x), 1 - max_exponent<To>) + 1 - precision<To>);
  const long double greatest = std::ldexp(2 - std::ldexp(1.0L, 1 - precision<To>), max_exponent<To>);
  const long double result = rounded(x / unit, mode) * unit;
  const bool stays_finite = mode == "_rtz" || mode == (x < 0 ? "_rtp" : "_rtn");
  return static_cast<To>(stays_finite ? std::clamp(result, -greatest, greatest) : result);
}

template <class To>
long double clamped(long double x) {
  return std::isnan(x) ? 0 : std::clamp<long double>(x, std::numeric_limits<To>::min(), std::numeric_limits<To>::max());
}

template <class To>
To converted(long double x, std::string_view mode) {
  if constexpr (is_real<To>) {
    return to_real<To>(x, mode);
  } else {
    return static_cast<To>(clamped<To>(rounded(x, mode.empty() ? "_rtz" : mode)));
  }
}

/// Runs `prefix` in all modes in one kernel, where y picks the mode.
template <class To, class From>
void expect_conversions(const std::string& prefix, int width, const std::vector<From>& values) {
  std::vector<From> x;
  std::vector<int> y;
  std::string text;
  for (size_t mode = 0; mode < modes.size(); ++mode) {
    x.append_range(values);
    y.resize(x.size(), static_cast<int>(mode));
    text += concat(width == 1 ? "y" : "y.x", " == ", mode, " ? ", prefix, modes[mode], "(x) : ");
  }
  const auto expected = [](From value, int mode) { return converted<To>(value, modes[mode]); };
  expect_each({concat(text, prefix, "(x)"), width}, expected, x, y);
}

template <class From>
void expect_conversions_from(From /*type*/) {
  each_type([]<class To>(To) {
    expect_conversions<To>("convert_" + type_name<To>() + (is_real<To> ? "" : "_sat"), 1, samples<From>(960, 1));
  });
}

TEST(Convert, IntegersSaturateAndRoundToEveryType) {
  Integers::each([](auto from) { expect_conversions_from(from); });
}

TEST(Convert, RealsSaturateAndRoundToEveryType) {
  Reals::each([](auto from) { expect_conversions_from(from); });
}

TEST(Convert, RoundsWithoutSaturationInsideTheRange) {
  std::vector<float> values;
  for (int quarters = 0; quarters < 480; ++quarters) values.push_back(static_cast<float>(quarters) / 4);
  Integers::each([&]<class To>(To) { expect_conversions<To>("convert_" + type_name<To>(), 1, values); });
}

TEST(Convert, WrapsIntegersWithoutSaturation) {
  Integers::each([]<class To>(To) {
    expect_each({"convert_" + type_name<To>() + "(x)"}, [](int x) { return static_cast<To>(x); }, samples<int>(480, 2));
  });
}

TEST(Convert, WorksOnVectors) {
  expect_conversions<uint8_t>("convert_uchar4_sat", 4, samples<float>(960, 3));
  expect_conversions<int>("convert_int3_sat", 3, samples<double>(960, 4));
  expect_conversions<float>("convert_float8", 8, samples<uint64_t>(960, 5));
  expect_conversions<Half>("convert_half2", 2, samples<double>(960, 6));
  expect_conversions<int8_t>("convert_char16_sat", 16, samples<uint16_t>(960, 7));
}

TEST(Convert, DoubleIsRoundedToHalfOnlyOnce) {
  expect_conversions<Half>("convert_half", 1,
                           std::vector{0x1.002000000001p0, 0x1.005fffffffffp0, 0x1.000000000001p-25});
}

TEST(HalfStorage, StoresRoundInEachModeAndLoadsAreExact) {
  const std::vector<float> values = samples<float>(960, 8);
  for (const std::string_view mode : modes) {
    const Kernel kernel(
        concat("kernel void run(global float* data, global half* halves) {", "  size_t i = get_global_id(0);",
               "  vstorea_half3", mode, "(vload4(i, data).xyz, i, halves);", "  vstore_half", mode,
               "(data[4 * i + 3], 4 * i + 3, halves);", "  vstore4(vload_half4(i, halves), i, data); }"));
    const Buffer<float> data(values);
    const Buffer<uint16_t> halves(values.size());
    kernel.run({.global = {values.size() / 4}}, data, halves);
    const std::vector<float> results = data.read();
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_TRUE(same<float>(results[i], to_real<Half>(values[i], mode))) << mode << ' ' << values[i];
  }
}

}  // namespace
}  // namespace weft::test
