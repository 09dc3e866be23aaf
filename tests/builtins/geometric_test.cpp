#include <gtest/gtest.h>

#include "builtins/evaluate.h"

namespace weft::test {
namespace {

/// Vectors of three whose elements are of one size, which is anything from subnormal to huge.
template <class T>
std::vector<T> vectors_of_every_size() {
  std::mt19937_64 random(1);
  std::vector<T> elements;
  for (int exponent = 3 - max_exponent<T> - precision<T>; exponent < max_exponent<T>; ++exponent) {
    for (int i = 0; i < 12; ++i)
      elements.push_back(static_cast<T>(std::ldexp(std::uniform_real_distribution(0.5, 1.0)(random), exponent)));
  }
  return elements;
}

TEST(Geometric, LengthAndNormalizeNeitherOverflowNorUnderflow) {
  Reals::each([]<class T>(T) {
    const std::vector<T> x = vectors_of_every_size<T>();
    const auto lengths = evaluate<T>({"length(x)", 3}, x);
    const auto units = evaluate<T>({"normalize(x)", 3}, x);
    for (size_t i = 0; i < x.size(); ++i) {
      const T* p = &x[i / 3 * 3];
      const Wider<T> exact = std::hypot<Wider<T>, Wider<T>, Wider<T>>(p[0], p[1], p[2]);
      ASSERT_LE(ulps(lengths[i], exact), 2.5) << exact;
      ASSERT_LE(ulps(units[i], x[i] / exact), 5) << exact;
    }
  });
}

TEST(Geometric, NormalizeKeepsATinyElementBesideHugeOnes) {
  constexpr float most = std::numeric_limits<float>::max();
  const std::vector<float> x{0x1p79F, 0x1.1acbaep-38F, 0, 0, most, most, most, most};
  const std::vector<float> expected{1, 0x1.1acbaep-117F, 0, 0, 0.5, 0.5, 0.5, 0.5};
  const auto units = evaluate<float>({"normalize(x)", 4}, x);
  for (size_t i = 0; i < units.size(); ++i) EXPECT_FLOAT_EQ(units[i], expected[i]);
}

TEST(Geometric, LengthLosesNothingWhereSubnormalSquaresAreFlushed) {
  const auto lengths = evaluate<float>({"length(x)", 2, "-cl-denorms-are-zero"}, std::vector{0x1p-60F, 0x1p-64F});
  EXPECT_FLOAT_EQ(lengths[0], std::hypot(0x1p-60F, 0x1p-64F));
}

TEST(Geometric, NormalizeOfZerosInfinitiesAndNaNs) {
  const std::vector<float> x{0, -0.0F, -INFINITY, 5, 1, NAN, INFINITY, NAN};
  const std::vector<float> expected{0, -0.0F, -1, 0, NAN, NAN, NAN, NAN};
  size_t next = 0;
  expect_each({"normalize(x)", 2}, [&](float) { return expected[next++]; }, x);
}

TEST(Geometric, DotCrossAndDistance) {
  const std::vector<float> x{1, 2, 3, 4};
  const std::vector<float> y{4, 6, 15, 88};
  EXPECT_EQ(evaluate<float>({"cross(x, y)", 4}, x, y), (std::vector<float>{12, -3, -2, 0}));
  EXPECT_EQ(
      evaluate<float>({"(float4)(dot(x, y), dot(x.xyz, y.xyz), distance(x, y), fast_distance(x.xy, y.xy))", 4}, x, y),
      (std::vector<float>{413, 61, 85, 5}));
}

TEST(Geometric, FastNormalizeLeavesZeroAlone) {
  const auto units = evaluate<float>({"fast_normalize(x)", 2}, std::vector<float>{0, 0, 3, -4});
  const std::vector<float> expected{0, 0, 0.6F, -0.8F};
  for (size_t i = 0; i < units.size(); ++i) EXPECT_FLOAT_EQ(units[i], expected[i]);
}

}  // namespace
}  // namespace weft::test
