// Kernels that run one work-item at a time, so that their vectors and loops reach LLVM as they were written.
#include <numeric>

#include "plans.h"

namespace weft {
namespace {

using OwnVectors = UnderEachPlan;

TEST_P(OwnVectors, CompareRightAfterSaturation) {
  const test::Buffer<unsigned> values(std::vector{1U, 500U, 90U, 7U, 2U, 600U, 300U, 3U});
  const test::Buffer<cl_char> less(4);
  kernel(
      "kernel void k(global uint4* v, global char4* less) { *less = convert_char4_sat(v[0]) < convert_char4_sat(v[1]); "
      "}")
      .run({{1}}, values, less);
  EXPECT_EQ(less.read(), (std::vector<cl_char>{-1, 0, -1, 0}));
}

INSTANTIATE_FOR_EACH_PLAN(OwnVectors);

TEST(AbsoluteDifference, OfOperandsWhoseOrderIsKnownKeepsItsTopBit) {
  const test::Buffer<cl_ulong> values(std::vector<cl_ulong>{5, 6, 1, 2, 7, 8, 3, 4});
  const test::Buffer<cl_ulong> differences(4);
  test::Kernel(R"(kernel void k(global ulong2* v, global ulong2* differences) {
    differences[0] = abs_diff(v[0] | 0xf000000000000000, v[1] & 0xff);
    differences[1] = abs_diff(v[3] & 0xff, v[2] | 0xf000000000000000);
  })",
               "-weft-plan=lanes=1")
      .run({{1}}, values, differences);
  EXPECT_THAT(differences.read(), testing::Each(0xf000000000000004));
}

TEST(VectorisedLoop, IndexThatGoesRoundStaysInItsFourElements) {
  constexpr size_t width = 9, height = 22, count = width * height;
  std::vector<unsigned> values(4 * count + 32), turns(count), expected(count);
  std::iota(values.begin(), values.end(), 0);
  std::iota(turns.begin(), turns.end(), 0);
  for (size_t id = 0; id < count; ++id) {
    for (size_t i = 0; i < id % 34; ++i) expected[id] += values[4 * id + i % 4];
  }
  const test::Buffer<unsigned> sums(count);
  test::Kernel(R"(kernel void k(global uint* values, global uint* turns, global uint* sums) {
    const int id = get_global_id(1) * get_global_size(0) + get_global_id(0), end = turns[id] % 34;
    uint sum = 0;
    for (int i = 0; i < end; i++) sum += values[id * 4 + i % 4];
    sums[id] = sum;
  })",
               "-weft-plan=lanes=1,unroll=1 -weft-specialise")
      .run({{width, height}}, test::Buffer<unsigned>(values), test::Buffer<unsigned>(turns), sums);
  EXPECT_EQ(sums.read(), expected);
}

}  // namespace
}  // namespace weft
