// Exact results: the special cases of the specification, and the functions that have a second result.
#include <gtest/gtest.h>

#include <climits>

#include "builtins/evaluate.h"
#include "support/opencl.h"
#include "support/text.h"

namespace weft::test {
namespace {

struct Case {
  const char* call;  // `N(value)` is a number that the compiler cannot see.
  double value;
};

constexpr std::array cases = std::to_array<Case>({
    {"cos(N(0))", 1},
    {"cosh(N(0))", 1},
    {"cospi(N(0))", 1},
    {"cospi(N(1))", -1},
    {"sinpi(N(0.5))", 1},
    {"exp(N(0))", 1},
    {"exp2(N(-0.0))", 1},
    {"exp2(N(10))", 1024},
    {"exp10(N(0))", 1},
    {"expm1(N(-INFINITY))", -1},
    {"log2(N(0.125))", -3},
    {"tanh(N(INFINITY))", 1},
    {"erf(N(-INFINITY))", -1},
    {"erfc(N(-INFINITY))", 2},
    {"erfc(N(0))", 1},
    {"atanpi(N(INFINITY))", 0.5},
    {"atan2pi(N(0), N(-0.0))", 1},
    {"atan2pi(N(-1), N(0))", -0.5},
    {"atan2pi(N(INFINITY), N(-INFINITY))", 0.75},
    {"atan2pi(N(INFINITY), N(INFINITY))", 0.25},
    {"pow(N(NAN), N(0))", 1},
    {"pow(N(1), N(NAN))", 1},
    {"pow(N(-1), N(INFINITY))", 1},
    {"pow(N(-2), N(5))", -32},
    {"pow(N(10), N(3))", 1000},
    {"pown(N(NAN), 0)", 1},
    {"powr(N(3), N(0))", 1},
    {"rsqrt(N(1))", 1},
    {"rsqrt(N(4))", 0.5},
    {"cbrt(N(-27))", -3},
    {"hypot(N(3), N(4))", 5},
    {"tgamma(N(6))", 120},
    {"lgamma(N(1))", 0},
    {"lgamma(N(2))", 0},
    {"lgamma(N(-3))", INFINITY},
    {"lgamma(N(-INFINITY))", INFINITY},
    {"sign(N(-0.0))", -0.0},
    {"sign(N(NAN))", 0},
    {"sign(N(-7))", -1},
    {"clamp(N(NAN), N(1), N(2))", 1},
    {"step(N(1), N(1))", 1},
    {"mix(N(2), N(6), N(0.25))", 3},
    {"smoothstep(N(1), N(3), N(1.5))", 0.15625},
    {"max(N(1), N(2))", 2},
    {"min(N(1), N(2))", 1},
    {"mad(N(2), N(3), N(4))", 10},
});

TEST(Exact, SpecialCases) {
  Reals::each([]<class T>(T) {
    std::string source =
        concat("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define N(value) (one * (", type_name<T>(),
               ")(value))\nkernel void run(global double* out, int factor) {", type_name<T>(), " one = factor;");
    for (const Case& each : cases) source += concat("*out++ = ", each.call, ";");
    const Buffer<double> out(cases.size());
    Kernel(source + "}").run({.global = {1}}, out, 1);
    const std::vector<double> results = out.read();
    for (size_t i = 0; i < cases.size(); ++i)
      EXPECT_TRUE(same(results[i], cases[i].value)) << cases[i].call << " gives " << std::hexfloat << results[i];
  });
}

TEST(Exact, WholeAndFractionalParts) {
  Reals::each([]<class T>(T) {
    const auto x = samples<T>(case_count, 1);
    const auto fraction = [](double value) {
      if (value == 0 || std::isinf(value)) return static_cast<T>(std::copysign(0, value));
      return static_cast<T>(std::min(value - std::floor(value), 1 - std::ldexp(1.0, -precision<T>)));
    };
    expect_each({"fract(x, &second)"}, fraction, x);
    expect_each({"fract(x, &second), second"}, [](double value) { return static_cast<T>(std::floor(value)); }, x);
    expect_each({"modf(x, &second)"}, [](double value) { return static_cast<T>(std::modf(value, &value)); }, x);
    expect_each({"modf(x, &second), second"}, [](double value) { return static_cast<T>(std::trunc(value)); }, x);
  });
}

TEST(Exact, Exponents) {
  Reals::each([]<class T>(T) {
    const auto x = samples<T>(case_count, 2);
    int exponent = 0;
    expect_each({"frexp(x, &number)"}, [&](double value) { return static_cast<T>(std::frexp(value, &exponent)); }, x);
    const auto frexp_exponent = [](double value) {
      return value == 0 || !std::isfinite(value) ? 0 : std::ilogb(value) + 1;
    };
    expect_each({"frexp(x, &number), number"}, frexp_exponent, x);
    expect_each({"ilogb(x)"}, [](double value) { return std::isnan(value) ? INT_MAX : std::ilogb(value); }, x);
  });
}

TEST(Exact, RemquoGivesSevenBitsOfTheQuotient) {
  Reals::each([]<class T>(T) {
    const auto pairs = sample_pairs<T>(case_count, 3);
    const auto quotient = [](long double x, long double y) {
      if (std::isnan(std::remainder(x, y))) return 0;
      const long double near = std::fmod(x, 128 * y);
      return static_cast<int>(std::lround((near - std::remainder(near, y)) / y) % 128);
    };
    expect_each({"remquo(x, y, &number), number"}, quotient, pairs.x, pairs.y);
  });
}

TEST(Exact, NextafterGivesTheNeighbour) {
  Reals::each([]<class T>(T) {
    const auto pairs = sample_pairs<T>(case_count, 4);
    const auto neighbour = [](T x, T y) -> T {
      if (std::isunordered<double, double>(x, y)) return NAN;
      if (x == y) return y;
      if (x == 0) return y > 0 ? from_bits<T>(1) : -from_bits<T>(1);
      return from_bits<T>((x < 0 ? y < x : y > x) ? bits_of(x) + 1 : bits_of(x) - 1);
    };
    expect_each({"nextafter(x, y)"}, neighbour, pairs.x, pairs.y);
  });
}

TEST(Exact, FmaRoundsOnce) {
  Reals::each([]<class T>(T) {
    using Libm = std::conditional_t<sizeof(T) == 2, double, T>;
    const auto pairs = sample_pairs<T>(case_count, 5);
    const auto fused = [](Libm x, Libm y, Libm z) { return static_cast<T>(std::fma(x, y, z)); };
    expect_each({"fma(x, y, z)"}, fused, pairs.x, pairs.y, samples<T>(pairs.x.size(), 6));
  });
}

// The specification sets no bound for lgamma.
TEST(Exact, LgammaHasTheSignOfGammaAndIsCloseToTheCLibrary) {
  Reals::each([]<class T>(T) {
    const auto x = samples<T>(case_count, 7);
    const auto results = evaluate<T>({"lgamma(x)"}, x);
    const auto signs = evaluate<int>({"lgamma_r(x, &number), number"}, x);
    for (size_t i = 0; i < case_count; ++i) {
      const long double value = x[i];
      int sign = 0;
      const auto exact = static_cast<Wider<T>>(lgammal_r(value, &sign));
      const bool is_pole = value <= 0 && value == std::floor(value);
      if (std::isfinite(value)) {
        ASSERT_EQ(signs[i], is_pole ? 0 : sign) << value;
      }
      const bool is_near_negative_zero = value < 0 && std::abs(exact) < 4;
      if (is_near_negative_zero && std::abs(results[i] - exact) < std::ldexp(32.0, -precision<T>)) continue;
      ASSERT_LE(ulps(results[i], exact), 16) << value;
    }
  });
}

}  // namespace
}  // namespace weft::test
