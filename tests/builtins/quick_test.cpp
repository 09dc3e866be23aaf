// The native_ and half_ functions, and those that -cl-fast-relaxed-math picks.
#include <gtest/gtest.h>

#include "builtins/evaluate.h"
#include "builtins/maths_table.h"

namespace weft::test {
namespace {

std::vector<float> spread(float low, float high, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<float> values(case_count);
  for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

/// The error must be within `absolute` or `relative`.
void expect_near(const std::string& prefix, const std::string& name, const std::vector<float>& x, double absolute,
                 double relative) {
  const MathsFunction& function = maths_function(name);
  const std::vector<float> y = spread(-4, 4, 1);
  const std::string call = prefix + name + (function.operands == Operands::one ? "(x)" : "(x, y)");
  const auto results = evaluate<float>({call, 1, prefix.empty() ? "-cl-fast-relaxed-math" : ""}, x, y);
  for (size_t i = 0; i < case_count; ++i) {
    const double exact = function.in_double(x[i], y[i]);
    ASSERT_NEAR(results[i], exact, std::max(absolute, relative * std::abs(exact))) << call << " at " << x[i];
  }
}

TEST(QuickMaths, KeepsAboutTwentyBits) {
  for (const char* prefix : {"native_", "half_", ""}) {
    for (const char* name : {"sin", "cos"}) expect_near(prefix, name, spread(-4, 4, 2), 1e-6, 0);
    for (const char* name : {"exp", "exp2", "exp10"}) expect_near(prefix, name, spread(-4, 4, 3), 0, 1e-6);
    for (const char* name : {"log", "log2", "log10"}) expect_near(prefix, name, spread(0, 8, 4), 0x1p-21, 2e-6);
    for (const char* name : {"sqrt", "rsqrt"}) expect_near(prefix, name, spread(0, 8, 4), 0, 2e-6);
    expect_near(prefix, "tan", spread(-1, 1, 5), 2e-6, 0);
    expect_near(prefix, "powr", spread(0.25, 4, 6), 0, 4e-6);
  }
}

TEST(QuickMaths, NativeFunctionsKeepTheUsualLimits) {
  const std::vector<float> x{0, 1, 1000, 0};
  EXPECT_EQ(evaluate<float>({"(float4)(native_log(x.x), native_log2(x.y), native_exp(-x.z), native_exp(x.z))", 4}, x),
            (std::vector<float>{-INFINITY, 0, 0, INFINITY}));
  EXPECT_EQ(
      evaluate<float>({"(float4)(native_powr(x.x, x.y), native_cos(x.x), native_sin(x.x), native_rsqrt(x.x))", 4}, x),
      (std::vector<float>{0, 1, 0, INFINITY}));
}

TEST(QuickMaths, NativeSineOfAHugeAngleStaysInRange) {
  for (const float sine : evaluate<float>({"native_sin(x)"}, spread(1e6, 1e9, 7))) ASSERT_LE(std::abs(sine), 1.000001);
}

TEST(QuickMaths, RelaxedPowerKeepsTheSignOfAnOddPower) {
  const auto powers = evaluate<float>({"pow(x, y)", 1, "-cl-fast-relaxed-math"}, std::vector<float>{-2, -2, -2, 0},
                                      std::vector<float>{3, 4, -1, 0});
  EXPECT_EQ(powers, (std::vector<float>{-8, 16, -0.5, 1}));
}

}  // namespace
}  // namespace weft::test
