#include <numeric>

#include "plans.h"

namespace weft {
namespace {

using ControlFlow = UnderEachPlan;

TEST_P(ControlFlow, CycleWithTwoEntriesAndASelfLoopCountsEveryTurn) {
  constexpr int count = 100;
  const test::Buffer<int> out(count);
  kernel(R"(kernel void turn(global int* out) {
    int id = get_global_id(0), fuel = id / 2, sum = 0;
    if (id % 2) goto second;
  first:
    sum += 1;
    if (fuel-- % 3 > 0) goto first;
  second:
    sum += 100;
    if (fuel-- > 0) goto first;
    out[id] = sum;
  })")
      .run({{count}}, out);
  std::vector<int> expected(count);
  for (int id = 0; id < count; ++id) {
    int fuel = id / 2;
    for (bool at_second = id % 2 != 0;;) {
      expected[id] += at_second ? 100 : 1;
      const int left = fuel--;
      if (at_second && left <= 0) break;
      at_second = !at_second && left % 3 <= 0;
    }
  }
  EXPECT_EQ(out.read(), expected);
}

TEST_P(ControlFlow, BoundThatIsReadFromMemoryHoldsInEachLaunch) {
  const test::Kernel run = kernel(R"(kernel void run(global int* out, global const ulong* count) {
    size_t id = get_global_id(0);
    if (id >= *count) return;
    out[id] = id + 1;
  })");
  for (const cl_ulong count : {cl_ulong{500}, cl_ulong{0}, cl_ulong{137}, cl_ulong{1} << 32, ~cl_ulong{0}}) {
    const test::Buffer<int> out(500);
    run.run({{500}}, out, test::Buffer<cl_ulong>{count});
    std::vector<int> expected(500);
    std::iota(expected.begin(), expected.begin() + static_cast<int>(std::min<cl_ulong>(count, 500)), 1);
    EXPECT_EQ(out.read(), expected) << count;
  }
}

INSTANTIATE_FOR_EACH_PLAN(ControlFlow);

}  // namespace
}  // namespace weft
