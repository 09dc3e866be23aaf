// A kernel must run at the work-group size that it reports, however much private memory it has.

#include <gmock/gmock.h>
#include <pthread.h>

#include <algorithm>
#include <functional>

#include "kernels/plans.h"
#include "support/text.h"

namespace weft {
namespace {

constexpr const char* probe_source = R"(
__attribute__((noinline)) uint look_up(uint id, uint pick) {
  uint table[COUNT];
  for (uint k = 0; k < COUNT; k++) table[k] = id * 7 + k * k;
  table[pick] += 1000;
  PAUSE;
  return table[pick] + table[COUNT - 1 - pick];
}

kernel void probe(global uint* data) {
  uint id = get_global_id(0);
  data[id] = look_up(id, data[id]);
})";

class PrivateMemory : public UnderEachPlan {
 protected:
  static test::Kernel make_probe(size_t count, bool barrier) {
    return kernel(probe_source, concat("-DCOUNT=", count, "u -DPAUSE=", barrier ? "barrier(CLK_LOCAL_MEM_FENCE)" : ""));
  }

  static void expect_right(const test::Kernel& probe, size_t count, size_t largest_group) {
    const size_t allowed =
        test::info<size_t>(clGetKernelWorkGroupInfo, probe.get(), test::device(), CL_KERNEL_WORK_GROUP_SIZE);
    const size_t group = std::min(allowed, largest_group);
    std::vector<cl_uint> picks(2 * group), expected(picks.size());
    for (cl_uint id = 0; id < picks.size(); ++id) {
      const cl_uint pick = picks[id] = id * 977 % count, mirrored = count - 1 - pick;
      expected[id] = 14 * id + pick * pick + mirrored * mirrored + 1000;
    }
    const test::Buffer<cl_uint> data(picks);
    probe.run({.global = {picks.size()}, .local = {group}}, data);
    EXPECT_EQ(data.read(), expected);
  }
};
INSTANTIATE_FOR_EACH_PLAN(PrivateMemory);

TEST_P(PrivateMemory, SixteenKiBLiveAcrossABarrierInTheLargestGroup) {
  expect_right(make_probe(4096, true), 4096, 1024);
}

TEST_P(PrivateMemory, QuarterOfAMiBInEachWorkItem) {
  for (const bool barrier : {false, true}) expect_right(make_probe(1 << 16, barrier), 1 << 16, 64);
}

TEST_P(PrivateMemory, DoesNotComeFromTheSmallStackOfTheThreadThatWaits) {
  const test::Kernel probe = make_probe(1 << 15, false);
  std::function<void()> work = [&] { EXPECT_NO_THROW(expect_right(probe, 1 << 15, 4)); };
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  pthread_t thread;
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &small, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
}

TEST_P(PrivateMemory, MoreThanAStackHoldsRunsOrIsRefused) {
  constexpr size_t count = 20 << 20;
  try {
    expect_right(make_probe(count, false), count, 1);
  } catch (const std::runtime_error& error) {
    EXPECT_THAT(error.what(), testing::ContainsRegex("(error|gave) -(4|5|11|14)[ :]"));
  }
}

TEST_P(PrivateMemory, KeepsItsAlignmentAndAddressAcrossABarrier) {
  const test::Kernel run = kernel(R"(
      kernel void run(global int* out) {
        char odd[3] = {1, 2, 3};
        __attribute__((aligned(256))) int table[5] = {0};
        volatile uintptr_t before = (uintptr_t)table;
        int id = get_global_id(0);
        table[id % 5] = odd[id % 3];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = before % 256 == 0 && before == (uintptr_t)table ? ((private int*)before)[id % 5] : -1;
      })");
  const test::Buffer<int> out(90);
  run.run({.global = {90}, .local = {45}}, out);
  std::vector<int> expected(90);
  for (int id = 0; id < 90; ++id) expected[id] = id % 3 + 1;
  EXPECT_EQ(out.read(), expected);
}

TEST_P(PrivateMemory, GroupsOfOneEachHaveTheirOwnLocalTable) {
  const test::Kernel run = kernel(R"(
      kernel void run(global uint* out, int steps) {
        local uint table[16];
        uint state = get_global_id(0);
        for (int i = 0; i < 16; ++i) table[i] = state * i + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < steps; ++i) state = table[state % 16] += state / 2 + i;
        out[get_global_id(0)] = state;
      })");
  for (const size_t count : {1, 2, 5, 40, 301}) {
    const test::Buffer<cl_uint> out(count);
    run.run({.global = {count}, .local = {1}}, out, 100);
    std::vector<cl_uint> expected(count);
    for (cl_uint id = 0; id < count; ++id) {
      std::array<cl_uint, 16> table{};
      cl_uint& state = expected[id] = id;
      for (cl_uint i = 0; i < 16; ++i) table[i] = id * i + 1;
      for (cl_uint i = 0; i < 100; ++i) state = table[state % 16] += state / 2 + i;
    }
    EXPECT_EQ(out.read(), expected) << count;
  }
}

TEST_P(PrivateMemory, StructPassedByValueIsEachWorkItemsOwnCopy) {
  const test::Kernel run = kernel(R"(
      typedef struct { int items[8]; } Row;
      kernel void run(global int* out, Row row) {
        int id = get_global_id(0);
        row.items[id % 8] += id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = row.items[id % 8] + row.items[(id + 1) % 8];
      })");
  const test::Buffer<int> out(80);
  run.run({.global = {80}, .local = {40}}, out, std::array{0, 10, 20, 30, 40, 50, 60, 70});
  std::vector<int> expected(80);
  for (int id = 0; id < 80; ++id) expected[id] = id % 8 * 10 + id + (id + 1) % 8 * 10;
  EXPECT_EQ(out.read(), expected);
}

TEST(HugePrivateArray, SubGroupsWhoseArraysTotalOver2GiBKeepThemApart) {
  if (test::device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP() << "a GPU refuses these";
  const test::Buffer<int> data{0, 0};
  test::Kernel(R"(kernel void run(global int* data) {
    int array[36000000], id = get_global_id(0), zero = data[id];
    array[35999999 + zero] = id + 1;
    array[zero] = 10;
    data[id] = sub_group_reduce_add(array[35999999 - zero]) + array[zero];
  })",
               "-cl-std=CL3.0")
      .run({.global = {2}, .local = {2}}, data);
  EXPECT_EQ(data.read(), (std::vector{13, 13}));
}

}  // namespace
}  // namespace weft
