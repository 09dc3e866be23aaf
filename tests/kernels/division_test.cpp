// Operations whose value is unspecified for some operands must neither raise a signal nor harm the code around them.

#include <limits>
#include <random>

#include "kernels/plans.h"
#include "support/text.h"

namespace weft {
namespace {

constexpr size_t divisions = 192;

class Division : public UnderEachPlan {
 protected:
  template <class T>
  static void expect_defined_results(const char* type, size_t width) {
    const test::Kernel divide = kernel(
        "kernel void divide(global const T* top, global const T* bottom, global T* quotient, global T* remainder) {"
        "  size_t i = get_global_id(0);"
        "  quotient[i] = top[i] / bottom[i];"
        "  remainder[i] = top[i] % bottom[i];"
        "}",
        concat("-DT=", type, width == 1 ? "" : std::to_string(width)));
    constexpr T lowest = std::numeric_limits<T>::min(), highest = std::numeric_limits<T>::max();
    const T tops[] = {lowest, highest, 0, 100, static_cast<T>(-100), highest - 1, 1};
    const T bottoms[] = {0, static_cast<T>(-1), 1, 7, lowest, highest};
    std::vector<T> top(divisions), bottom(divisions);
    for (size_t i = 0; i < divisions; ++i) {
      top[i] = tops[i % std::size(tops)];
      bottom[i] = bottoms[i % std::size(bottoms)];
    }
    const test::Buffer<T> quotients(divisions), remainders(divisions);
    divide.run({.global = {divisions / width}}, test::Buffer<T>(top), test::Buffer<T>(bottom), quotients, remainders);
    const std::vector<T> quotient = quotients.read(), remainder = remainders.read();
    for (size_t i = 0; i < divisions; ++i) {
      if (bottom[i] == 0 || (std::is_signed_v<T> && top[i] == lowest && bottom[i] == static_cast<T>(-1))) continue;
      ASSERT_EQ(quotient[i], top[i] / bottom[i]) << type << width << ": " << +top[i] << " / " << +bottom[i];
      ASSERT_EQ(remainder[i], top[i] % bottom[i]) << type << width << ": " << +top[i] << " % " << +bottom[i];
    }
  }

  /// `statement` may use `zero`, `i` and `unspecified`. Whatever it stores there, the work-item must go on.
  static void expect_survival(const std::string& statement) {
    const test::Kernel run = kernel(
        "kernel void run(global long* unspecified, global int* after, int zero) {"
        "  int i = get_global_id(0);" +
        statement + "after[i] = 1; }");
    const test::Buffer<int> after(divisions);
    run.run({.global = {divisions}}, test::Buffer<cl_long>(divisions), after, 0);
    EXPECT_EQ(after.read(), std::vector<int>(divisions, 1)) << statement;
  }
};
INSTANTIATE_FOR_EACH_PLAN(Division);

TEST_P(Division, ByZeroOrWithOverflowLeavesOtherWorkItemsAndComponentsRight) {
  for (const size_t width : {1, 4}) {
    expect_defined_results<cl_char>("char", width);
    expect_defined_results<cl_uchar>("uchar", width);
    expect_defined_results<cl_short>("short", width);
    expect_defined_results<cl_ushort>("ushort", width);
    expect_defined_results<cl_int>("int", width);
    expect_defined_results<cl_uint>("uint", width);
    expect_defined_results<cl_long>("long", width);
    expect_defined_results<cl_ulong>("ulong", width);
  }
}

TEST_P(Division, OfLongIntegersIsExactBesideEveryMultiple) {
  std::mt19937_64 random(1);
  std::vector<cl_ulong> top(1 << 16), bottom(top.size()), wanted;
  for (size_t i = 0; i < top.size(); ++i) {
    const cl_ulong b = bottom[i] = std::max<cl_ulong>(random() >> random() % 64, 1);
    const cl_ulong a = top[i] = (random() >> (i % 2 * random() % 64)) / b * b + i % 3 - 1;
    const auto signed_a = static_cast<cl_long>(a), signed_b = static_cast<cl_long>(i % 5 != 0 ? b : -b);
    wanted.insert(wanted.end(),
                  {a / b, a % b, static_cast<cl_ulong>(signed_a / signed_b), static_cast<cl_ulong>(signed_a % signed_b),
                   a % 998244353, static_cast<cl_ulong>(signed_a / -7)});
  }
  const test::Buffer<cl_ulong> out(wanted.size());
  kernel(R"(kernel void divide(global const ulong* top, global const ulong* bottom, global ulong* out) {
    const size_t i = get_global_id(0);
    const ulong a = top[i], b = bottom[i];
    const long signed_a = a, signed_b = i % 5 ? b : -b;
    vstore3((ulong3)(a / b, a % b, signed_a / signed_b), 2 * i, out);
    vstore3((ulong3)(signed_a % signed_b, a % 998244353, signed_a / -7), 2 * i + 1, out);
  })")
      .run({{top.size()}}, test::Buffer(top), test::Buffer(bottom), out);
  EXPECT_TRUE(out.read() == wanted);
}

TEST_P(Division, ByAnArgumentThatIsZeroKeepsLaterStores) {
  expect_survival("unspecified[i] = i / zero; if (i % zero) unspecified[i] = 5 / (long)zero;");
}

TEST_P(Division, ByALiteralZeroKeepsLaterStores) {
  expect_survival("unspecified[i] = i / 0; if (i % 0) unspecified[i] = 1;");
  expect_survival("if (7 / 0) unspecified[i] = 1;");
}

TEST_P(Division, OfTheLowestValueByMinusOneKeepsLaterStores) {
  expect_survival("if ((INT_MIN + zero) / (zero - 1)) unspecified[i] = (LONG_MIN + i) % (zero - 1);");
  expect_survival("if (INT_MIN / -1) unspecified[i] = 1;");
}

TEST_P(Division, ByZeroInThePaddingOfAVectorIsHarmless) {
  expect_survival(
      "int4 four = (int4)(1, 2, 3, zero); int3 q = (int3)(i) / as_int3(four); unspecified[i] = q.x + q.y + q.z;");
}

TEST_P(Division, ByZeroIntoAnIntegerKeepsLaterStores) {
  expect_survival(
      "if ((int)(1.0f / zero)) unspecified[i] = (ulong)(-1.0 / zero); if ((char)(0.0f / zero)) unspecified[i]++;");
}

TEST_P(Division, BehindAGuardIsRightWhereItHappens) {
  const test::Kernel run = kernel(R"(
      kernel void run(global int* out, int zero) {
        int i = get_global_id(0), sum = 0;
        for (int k = 0; k < zero; k++) sum += 100 / zero;
        for (int k = i % 4; k > 0; k--) sum += 120 / k;
        out[i] = i % 5 ? sum + 1000 / (i % 5) : -1;
      })");
  const test::Buffer<int> out(divisions);
  run.run({.global = {divisions}}, out, 0);
  const int sums[] = {0, 120, 180, 220};
  std::vector<int> expected(divisions);
  for (int i = 0; i < int{divisions}; ++i) expected[i] = i % 5 != 0 ? sums[i % 4] + 1000 / (i % 5) : -1;
  EXPECT_EQ(out.read(), expected);
}

}  // namespace
}  // namespace weft
