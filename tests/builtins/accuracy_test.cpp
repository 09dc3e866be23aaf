// The maths functions against the specification's error bounds.
#include <gtest/gtest.h>

#include <future>
#include <iostream>
#include <thread>

#include "builtins/evaluate.h"
#include "builtins/maths_table.h"
#include "support/process.h"

namespace weft::test {
namespace {

constexpr size_t sample_count = 48 << 10;

struct WorstCase {
  double error = 0;
  double x = 0;
  double y = 0;
  double result = 0;

  bool operator<(const WorstCase& other) const { return error < other.error; }
};

std::ostream& operator<<(std::ostream& stream, const WorstCase& worst) {
  return stream << worst.error << " ulp at x = " << std::hexfloat << worst.x << ", y = " << worst.y << ", giving "
                << worst.result << std::defaultfloat;
}

template <class T>
Wider<T> exact_value(const MathsFunction& function, T x, Wider<T> y) {
  // Arithmetic makes a signalling NaN quiet.
  const auto quiet = [](Wider<T> value) { return std::isnan(value) ? std::copysign(Wider<T>{NAN}, value) : value; };
  if constexpr (sizeof(T) == 8) return function.in_long_double(quiet(x), quiet(y));
  return function.in_double(quiet(x), quiet(y));
}

template <class T, class Y>
WorstCase worst_case(const MathsFunction& function, const std::vector<T>& x, const std::vector<Y>& y) {
  const std::vector<T> results = function.operands == Operands::one ? evaluate<T>({function.name + "(x)"}, x)
                                                                    : evaluate<T>({function.name + "(x, y)"}, x, y);
  const double unreported = std::min({function.ulps, function.half_ulps, 1.0});
  const size_t parts = std::thread::hardware_concurrency();
  std::vector<std::future<WorstCase>> futures(parts);
  for (size_t part = 0; part < parts; ++part) {
    futures[part] = std::async(std::launch::async, [&, part] {
      WorstCase worst;
      for (size_t i = x.size() * part / parts, end = x.size() * (part + 1) / parts; i < end; ++i) {
        const Wider<T> exact = exact_value(function, x[i], static_cast<Wider<T>>(y[i]));
        // A last place is more than 2^-precision of the value, so most results are soon seen to be close enough.
        if (std::abs(results[i] - exact) * (1ULL << precision<T>) <= unreported * std::abs(exact) &&
            std::isnormal(exact))
          continue;
        const double error = ulps(results[i], exact);
        if (error > worst.error)
          worst = {error, static_cast<double>(x[i]), static_cast<double>(y[i]), static_cast<double>(results[i])};
      }
      return worst;
    });
  }
  WorstCase worst;
  for (auto& future : futures) worst = std::max(worst, future.get());
  return worst;
}

template <class T>
WorstCase worst_sample(const MathsFunction& function, size_t count, uint64_t seed) {
  if (function.operands == Operands::one) {
    const auto x = samples<T>(count, seed);
    return worst_case(function, x, x);
  }
  if (function.operands == Operands::with_int) {
    const auto pairs = sample_pairs<T, int>(count, seed);
    return worst_case(function, pairs.x, pairs.y);
  }
  const auto pairs = sample_pairs<T>(count, seed);
  return worst_case(function, pairs.x, pairs.y);
}

/// Over every input of a function of one argument.
template <class T>
WorstCase worst_of_all(const MathsFunction& function) {
  constexpr uint64_t count = 1ULL << (8 * sizeof(T));
  std::vector<T> x(std::min<uint64_t>(count, 1 << 24));
  WorstCase worst;
  for (uint64_t first = 0; first < count; first += x.size()) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = from_bits<T>(first + i);
    worst = std::max(worst, worst_case(function, x, x));
  }
  return worst;
}

void expect_within(const std::string& what, const WorstCase& worst, double bound) {
  std::cout << what << ": " << worst << '\n';
  EXPECT_LE(worst.error, bound) << what;
}

class Maths : public testing::TestWithParam<MathsFunction> {};

TEST_P(Maths, StaysWithinItsBound) {
  const MathsFunction& function = GetParam();
  const bool is_unary = function.operands == Operands::one;
  expect_within(function.name + " half",
                is_unary ? worst_of_all<Half>(function) : worst_sample<Half>(function, sample_count, 1),
                function.half_ulps);
  expect_within(function.name + " float", worst_sample<float>(function, sample_count, 2), function.ulps);
  expect_within(function.name + " double", worst_sample<double>(function, sample_count, 3), function.ulps);
}

TEST(MathsWithoutFma, StaysWithinItsBounds) {
  if (!in_child()) {
    const Outcome child = rerun({{"WEFT_CPU_LEVEL", "sse2"}});
    ASSERT_EQ(child.status, 0) << child;
    return;
  }
  for (const MathsFunction& function : maths_functions()) {
    expect_within(function.name + " float", worst_sample<float>(function, sample_count / 4, 6), function.ulps);
    expect_within(function.name + " double", worst_sample<double>(function, sample_count / 4, 7), function.ulps);
  }
}

// These two take minutes on many cores, and run with --gtest_also_run_disabled_tests.
TEST_P(Maths, DISABLED_SweepOfFloats) {
  const MathsFunction& function = GetParam();
  const bool is_unary = function.operands == Operands::one;
  const WorstCase worst = is_unary ? worst_of_all<float>(function) : worst_sample<float>(function, 1 << 26, 4);
  expect_within(function.name + " float", worst, function.ulps);
}

TEST_P(Maths, DISABLED_SweepOfDoubles) {
  const MathsFunction& function = GetParam();
  expect_within(function.name + " double", worst_sample<double>(function, 1 << 24, 5), function.ulps);
}

INSTANTIATE_TEST_SUITE_P(, Maths, testing::ValuesIn(maths_functions()), testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test
