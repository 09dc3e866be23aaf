#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "support/opencl.h"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr int items = 6000;
const Range range{.global = {items}, .local = {100}};

TEST(Atomic, EveryOperationCountsEachWorkItemOnce) {
  const Kernel kernel(R"(kernel void k(global int* p) {
    const int id = get_global_id(0);
    atomic_add(p, id);
    atomic_sub(p + 1, 2);
    atomic_dec(p + 2);
    atomic_min(p + 3, 5 - id);
    atomic_max((global uint*)p + 4, 5 - id);
    atomic_or(p + 5, 1 << id % 20);
    atomic_and(p + 6, ~(1 << id % 20));
    atomic_xor(p + 7, id + 1);
    for (int old = 0, found; (found = atomic_cmpxchg(p + 8, old, old + 3)) != old;) old = found;
  })");
  const Buffer<int> values{0, 0, 0, 0, 0, 0, -1, 0, 0};
  kernel.run(range, values);
  EXPECT_THAT(values.read(), ElementsAre(items * (items - 1) / 2, -2 * items, -items, 6 - items, -1, 0xfffff, ~0xfffff,
                                         items, 3 * items));
}

TEST(Atomic, TicketsAreDistinctIn64Bits) {
  const Kernel kernel(R"(kernel void k(global long* counter, global long* tickets) {
    tickets[get_global_id(0)] = atom_inc(counter);
  })");
  const cl_long first = (cl_long{1} << 32) - 100;
  const Buffer<cl_long> tickets(items);
  kernel.run(range, Buffer<cl_long>{first}, tickets);
  std::vector<cl_long> expected(items);
  std::iota(expected.begin(), expected.end(), first);
  std::vector<cl_long> sorted = tickets.read();
  std::ranges::sort(sorted);
  EXPECT_EQ(sorted, expected);
}

TEST(Atomic, LocalObjectsWorkThroughGenericPointersAndOrdersChosenAtRunTime) {
  const Kernel kernel(R"(kernel void k(global int* out, int order) {
    local atomic_int total;
    if (get_local_id(0) == 0) atomic_init(&total, 7);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&total, 2, order, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = atomic_load(&total);
  })",
                      "-cl-std=CL3.0");
  const Buffer<int> out(items);
  kernel.run(range, out, 4);
  EXPECT_THAT(out.read(), Each(207));
}

TEST(Atomic, FloatsAddCompareAndExchange) {
  const Kernel kernel(R"(kernel void k(global atomic_float* p) {
    const float id = get_global_id(0);
    atomic_fetch_add_explicit(p, 0.5f, memory_order_relaxed);
    atomic_fetch_sub(p + 1, 0.25f);
    atomic_fetch_min(p + 2, -id);
    atomic_fetch_max(p + 3, id);
    for (float old = 0; !atomic_compare_exchange_weak(p + 4, &old, old + 2);) {}
  })",
                      "-cl-std=CL3.0");
  const Buffer<float> values(5);
  kernel.run(range, values);
  EXPECT_THAT(values.read(), ElementsAre(items / 2, -items / 4, 1 - items, items - 1, 2 * items));
}

TEST(Atomic, HalvesAndDoublesLeaveTheirNeighboursAlone) {
  const Kernel kernel(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
  kernel void k(global atomic_half* halves, global atomic_double* doubles) {
    atomic_fetch_add(halves + 1, (half)0.5f);
    atomic_fetch_max(halves + 2, (half)get_global_id(0));
    atomic_fetch_sub(doubles, 0x1p-40);
  })",
                      "-cl-std=CL3.0");
  const Buffer<cl_half> halves{7, 0, 0, 7};
  const Buffer<double> doubles{1.0, 7.0};
  kernel.run({.global = {1024}}, halves, doubles);
  EXPECT_THAT(halves.read(), ElementsAre(7, 0x6000 /* 512 */, 0x63fe /* 1023 */, 7));
  EXPECT_THAT(doubles.read(), ElementsAre(1 - 0x1p-30, 7));
}

TEST(Atomic, HalvesAreStoredLoadedAndExchanged) {
  const Kernel kernel(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
  kernel void k(global atomic_half* p) {
    local atomic_half kept;
    atomic_store_explicit(&kept, (half)1, memory_order_relaxed, memory_scope_work_group);
    atomic_store(p, atomic_exchange(&kept, (half)2));
    atomic_store_explicit((generic atomic_half*)p + 1, atomic_load(&kept), memory_order_release);
  })",
                      "-cl-std=CL3.0");
  const Buffer<cl_half> halves(2);
  kernel.run({.global = {1}}, halves);
  EXPECT_THAT(halves.read(), ElementsAre(0x3c00 /* 1 */, 0x4000 /* 2 */));
}

TEST(Atomic, FlagGuardsPlainMemory) {
  const Kernel kernel(R"(kernel void k(global atomic_flag* lock, global int* count) {
    if (get_local_id(0) != 0) return;
    while (atomic_flag_test_and_set_explicit(lock, memory_order_acquire)) {}
    ++*count;
    atomic_flag_clear_explicit(lock, memory_order_release);
  })",
                      "-cl-std=CL3.0");
  const Buffer<int> count{0};
  kernel.run({.global = {items}, .local = {2}}, Buffer<int>{0}, count);
  EXPECT_EQ(count.read()[0], items / 2);
}

}  // namespace
}  // namespace weft::test
