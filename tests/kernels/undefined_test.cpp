// What OpenCL C or LLVM leaves undefined has one value under every plan.
#include <bit>
#include <climits>
#include <format>
#include <functional>
#include <numeric>

#include "plans.h"

namespace weft {
namespace {

class Undefined : public UnderEachPlan {
 protected:
  static constexpr unsigned item_count = 20000;

  /// `body` sets `result` from the id `i` and the argument `n`. `get_expected` does the same in unsigned arithmetic.
  static void expect_results(const std::string& body, int n, const std::function<unsigned(unsigned)>& get_expected) {
    const test::Buffer<unsigned> out(item_count, 0xcdcdcdcd);
    kernel(std::format(R"(kernel void run(global int* out, int n) {{
      int i = get_global_id(0), result = 0;
      {}
      out[get_global_id(0)] = result;
    }})",
                       body))
        .run({{item_count}}, out, n);
    std::vector<unsigned> expected(item_count);
    for (unsigned index = 0; index < item_count; ++index) expected[index] = get_expected(index);
    EXPECT_EQ(out.read(), expected) << body;
  }
};

int as_int(unsigned bits) { return std::bit_cast<int>(bits); }

TEST_P(Undefined, MaskedHashesWrap) {
  expect_results("result = (i * 1103515245 + 12345) & 0x7fffffff;", 0,
                 [](unsigned i) { return (i * 1103515245 + 12345) & 0x7fffffff; });
  expect_results("int h = (i << 13) ^ i; result = (h * (h * h * 15731 + 789221) + 1376312589) & 0x7fffffff;", 0,
                 [](unsigned i) {
                   const unsigned h = (i << 13) ^ i;
                   return (h * (h * h * 15731 + 789221) + 1376312589) & 0x7fffffff;
                 });
}

TEST_P(Undefined, ComparisonsAndExtensionsSeeTheWrappedValue) {
  constexpr unsigned start = INT_MAX - 1003;
  expect_results("int x = i + n; result = (x + 5 > x) + 2 * (x + 2 < x + 7);", start, [](unsigned i) {
    const unsigned x = i + start;
    return (as_int(x + 5) > as_int(x) ? 1U : 0U) + (as_int(x + 2) < as_int(x + 7) ? 2U : 0U);
  });
  expect_results("result = (long)(i + n) >> 32;", start, [](unsigned i) { return as_int(i + start) < 0 ? ~0U : 0U; });
  expect_results("result = i * n / n;", 1 << 20, [](unsigned i) { return as_int(i << 20) / (1 << 20); });
  expect_results("int x = i + n; result = (x < 0 ? -x : x) < 0;", start,
                 [](unsigned i) { return i + start == 1U << 31 ? 1 : 0; });
}

TEST_P(Undefined, LoopEndsWhenItsCounterWraps) {
  expect_results("for (int k = i + 1; k > 0; k += n) ++result;", 1 << 27,
                 [](unsigned i) { return ((INT_MAX - (i + 1)) >> 27) + 1; });
}

TEST_P(Undefined, IndexThatWrapsTwiceIsInRange) {
  std::vector<int> values(item_count + 2);
  std::iota(values.begin(), values.end(), 0);
  const test::Buffer<int> in(values), out(item_count);
  kernel(R"(kernel void run(global const int* in, global int* out, int up, int down) {
    int far = get_global_id(0) + up;
    out[far + down - 2] = in[far + down];
  })")
      .run({{item_count}}, in, out, INT_MAX - 99, INT_MIN + 102);
  EXPECT_EQ(out.read(), std::vector(values.begin() + 2, values.end()));
}

TEST_P(Undefined, IndexWithALargeConstantPartIsInRange) {
  constexpr int count = 64;
  std::vector<int> values(count), expected(count, 0);
  std::iota(values.begin(), values.end(), 0);
  std::iota(expected.begin(), expected.begin() + 11, 0);
  const test::Buffer<int> in(values), out(count);
  kernel(R"(kernel void run(global const int* in, global int* out, int bias) {
    out[get_global_id(0)] = in[max((long)((int)get_global_id(0) + bias) - bias, 0L)];
  })")
      .run({{count}}, in, out, INT_MAX - 10);
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Undefined, UninitialisedPrivateVariablesAreZero) {
  expect_results("int x; if (i % 3 == n) x = 7; result = x;", 1, [](unsigned i) { return i % 3 == 1 ? 7 : 0; });
  expect_results("int a[50]; a[i % 50] = i; result = a[(i + n) % 50] + a[i % 50];", 1, [](unsigned i) { return i; });
  expect_results("int a[900]; for (int k = 0; k < 801; ++k) a[k] = i * k + 1; result = a[(i + n) % 830];", 0,
                 [](unsigned i) { return i % 830 < 801 ? i * (i % 830) + 1 : 0; });
  expect_results("int4 v; v.y = i; result = v.x + v.y + v.w;", 0, [](unsigned i) { return i; });
}

TEST_P(Undefined, VectorIndexAndShiftAmountAreReduced) {
  expect_results("int4 v = (int4)(1, 2, 3, 4) * i; result = v[i + n];", 1,
                 [](unsigned i) { return ((i + 1) % 4 + 1) * i; });
  expect_results("result = (n << i) + (n >> i);", 12345,
                 [](unsigned i) { return (12345U << i % 32) + (12345U >> i % 32); });
}

TEST_P(Undefined, ZeroHasAsManyLeadingZerosAsBits) {
  expect_results("result = __builtin_clz(i & n) + __builtin_ctz(i & n);", 6,
                 [](unsigned i) { return std::countl_zero(i & 6) + std::countr_zero(i & 6); });
}

TEST_P(Undefined, UnreachableCodeReturns) {
  expect_results("if (i % 2 == n) __builtin_unreachable(); result = i % 2 + 1;", 1,
                 [](unsigned i) { return i % 2 == 1 ? 0xcdcdcdcd : 1; });
}

/// Of two zeros, max and min return the first as the specification defines, and fmax and fmin the second.
TEST_P(Undefined, MinAndMaxOfZerosHaveOneSign) {
  for (const char* type : {"half", "float", "double"}) {
    for (const char* zero : {"0", "n"}) {
      expect_results(std::format(R"(
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef {} T;
        const T zero = {}, x = (T)as_float(i << 31 | out[i] & 2);
        const T extremes[] = {{max(x, zero), min(x, zero), max(x, -zero), min(x, -zero), x < zero ? zero : x,
                              fmax(x, zero), fmin(x, zero), fmax(x, -zero), fmin(x, -zero), x < zero ? x : zero}};
        for (int k = 0; k < 10; ++k) result |= signbit(extremes[k]) << k;)",
                                 type, zero),
                     0, [](unsigned i) { return 0b01100'00000 | (i % 2 == 1 ? 0b11111 : 0); });
    }
  }
}

INSTANTIATE_FOR_EACH_PLAN(Undefined);

}  // namespace
}  // namespace weft
