// Work-items that update the same memory, or wait for one another.
#include <algorithm>
#include <numeric>

#include "plans.h"

namespace weft {
namespace {

using Contention = UnderEachPlan;

constexpr size_t contenders = 20000;

bool is_cpu() { return test::device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU; }

TEST_P(Contention, HistogramWithMoreBinsThanAnyTableLosesNoUpdate) {
  constexpr unsigned bins = 9001;
  const test::Buffer<unsigned> sums(bins, 5), least(bins, ~0U);
  kernel(R"(kernel void tally(global uint* sums, global uint* least, uint bins) {
    uint i = get_global_id(0), bin = i * i % bins;
    atomic_add(&sums[bin], i);
    if (i % 3) atomic_min(&least[bin], i);
  })")
      .run({{contenders}}, sums, least, bins);
  std::vector<unsigned> expected_sums(bins, 5), expected_least(bins, ~0U);
  for (unsigned i = 0; i < contenders; ++i) {
    expected_sums[i * i % bins] += i;
    if (i % 3 != 0) expected_least[i * i % bins] = std::min(expected_least[i * i % bins], i);
  }
  EXPECT_EQ(sums.read(), expected_sums);
  EXPECT_EQ(least.read(), expected_least);
}

TEST_P(Contention, CounterHandsOutEachNumberOnce) {
  const test::Buffer<int> counter{0}, tickets(contenders, -1);
  kernel(R"(kernel void draw(global int* counter, global int* tickets) {
    if (get_global_id(0) % 4) tickets[get_global_id(0)] = atomic_inc(counter);
  })")
      .run({{contenders}}, counter, tickets);
  std::vector<int> found = tickets.read(), expected(contenders, -1);
  std::ranges::sort(found);
  std::iota(expected.begin() + contenders / 4, expected.end(), 0);
  EXPECT_EQ(found, expected);
}

TEST_P(Contention, CompareAndSwapLoopAddsEveryTerm) {
  const test::Buffer<float> sums(4, 0);
  kernel(R"(kernel void add(volatile global float* sums) {
    volatile global float* sum = sums + get_global_id(0) % 4;
    float old;
    do old = *sum;
    while (atomic_cmpxchg((volatile global int*)sum, as_int(old), as_int(old + 1)) != as_int(old));
  })")
      .run({{contenders}}, sums);
  EXPECT_EQ(sums.read(), std::vector<float>(4, contenders / 4.0F));
}

TEST_P(Contention, EveryWorkItemGetsASpinLockInTurn) {
  if (!is_cpu()) GTEST_SKIP() << "a GPU promises no progress to a work-item that holds a lock";
  const test::Buffer<int> lock{0}, total{0};
  kernel(R"(kernel void count(global int* lock, volatile global int* total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) continue;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
  })")
      .run({{contenders}, {100}}, lock, total);
  EXPECT_EQ(total.read()[0], contenders);
}

TEST_P(Contention, EachGroupWaitsForTheOneBefore) {
  constexpr size_t groups = 200, size = 32;
  const test::Buffer<int> totals(groups, 0), out(groups * size);
  kernel(R"(kernel void chain(volatile global int* totals, global int* out) {
    local int before;
    int group = get_group_id(0);
    if (get_local_id(0) == 0) {
      int seen = 0;
      while (group > 0 && seen == 0) seen = atomic_or(&totals[group - 1], 0);
      before = seen;
      atomic_xchg(&totals[group], seen + get_local_size(0));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = before + get_local_id(0);
  })")
      .run({{groups * size}, {size}}, totals, out);
  std::vector<int> expected(groups * size);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(out.read(), expected);
}

INSTANTIATE_FOR_EACH_PLAN(Contention);

}  // namespace
}  // namespace weft
