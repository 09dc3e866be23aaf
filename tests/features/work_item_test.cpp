#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "support/opencl.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

TEST(WorkItem, IdsAndSizesDescribeAnUnevenRangeWithOffsets) {
  const Kernel kernel(R"(kernel void k(global uint4* out) {
    global uint4* own = out + 5 * get_global_linear_id();
    for (uint d = 0; d < 4; ++d) own[d] = (uint4)(get_global_id(d), get_local_id(d), get_local_size(d), get_group_id(d));
    own[4] = (uint4)(get_local_linear_id(), get_work_dim(), get_num_groups(0), get_enqueued_local_size(1));
  })",
                      "-cl-std=CL3.0");
  const std::vector<size_t> global{7, 5, 3}, local{3, 2, 2}, offset{10, 20, 30};
  const Buffer<cl_uint> out(size_t{7} * 5 * 3 * 20);
  kernel.run({global, local, offset}, out);

  std::vector<cl_uint> expected;
  const auto add = [&](auto... values) { (expected.push_back(values), ...); };
  for (size_t i = 0; i < out.size() / 20; ++i) {
    const size_t id[] = {i % 7, i / 7 % 5, i / 35};
    size_t linear = 0;
    for (size_t d = 0, below = 1; d < 3; ++d) {
      const size_t group = id[d] / local[d];
      const size_t size = std::min(local[d], global[d] - group * local[d]);
      add(id[d] + offset[d], id[d] % local[d], size, group);
      linear += id[d] % local[d] * below;
      below *= size;
    }
    add(0, 0, 1, 0, linear, 3, 3, 2);
  }
  EXPECT_EQ(out.read(), expected);
}

TEST(AsyncCopy, GathersAndScattersWithStrides) {
  const Kernel kernel(R"(kernel void k(global const short3* in, global short3* out) {
    local short3 kept[25];
    event_t event = async_work_group_strided_copy(kept, in, 20, 3, 0);
    event = async_work_group_copy(kept + 20, in + 1, 5, event);
    wait_group_events(1, &event);
    event = async_work_group_strided_copy(out, kept, 25, 2, 0);
    wait_group_events(1, &event);
  })");
  std::vector<cl_short> in(size_t{60} * 4);
  std::iota(in.begin(), in.end(), 1);
  const Buffer<cl_short> out(size_t{50} * 4);
  kernel.run({.global = {3, 7}, .local = {3, 7}}, Buffer(in), out);

  std::vector<cl_short> expected(out.size());
  for (ptrdiff_t i = 0; i < 25; ++i)
    std::copy_n(in.begin() + 4 * (i < 20 ? 3 * i : i - 19), 4, expected.begin() + 8 * i);
  EXPECT_EQ(out.read(), expected);
}

TEST(GenericPointer, KnowsItsSpaceWhenChosenPerWorkItem) {
  const Kernel kernel(R"(kernel void k(global int* out, local int* given) {
    local int shared[2];
    int own[2];
    const int id = get_global_id(0);
    int* p = id == 0 ? (int*)out : id == 1 ? (int*)shared : id == 2 ? (int*)own : (int*)given;
    p += id & 1;
    out[id] = 1000 * get_fence(p) + 100 * (to_global(p) != NULL) + 10 * (to_local(p) != NULL) + (to_private(p) != NULL);
  })",
                      "-cl-std=CL3.0");
  const Buffer<int> out(4);
  kernel.run({.global = {4}, .local = {4}}, out, Local{8});
  EXPECT_THAT(out.read(), ElementsAre(2100, 1010, 1, 1010));
}

}  // namespace
}  // namespace weft::test
