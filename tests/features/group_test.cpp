#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <numeric>

#include "support/opencl.h"

namespace weft::test {
namespace {

using Values = std::vector<cl_long>;

cl_long value_of(size_t id) { return static_cast<cl_long>(id * 37 % 23) - 9; }
bool takes_branch(size_t id) { return id * 7 % 5 < 3; }

/// One work-item's view of its sub-group or work-group.
struct Member {
  size_t id, first, size;

  size_t lane() const { return id - first; }
  cl_long at(size_t other) const { return value_of(first + other); }

  /// The values of the lanes in [begin, end).
  Values values(size_t begin, size_t end, bool only_in_branch = false) const {
    Values result;
    for (size_t other = begin; other < std::min(end, size); ++other) {
      if (!only_in_branch || takes_branch(first + other)) result.push_back(at(other));
    }
    return result;
  }
  Values all() const { return values(0, size); }
};

cl_long sum(const Values& values) { return std::reduce(values.begin(), values.end()); }
cl_long lowest(Values values, cl_long otherwise) { return values.empty() ? otherwise : std::ranges::min(values); }

struct Case {
  std::string expression;  // Of `x`, which is `value_of(id)`, and `lane`.
  std::function<cl_long(const Member&)> expected;
  bool in_branch = false;
};

/// Runs the cases as one kernel. `width` is the size of a sub-group, or 0 where the cases are about work-groups.
void expect_cases(const std::vector<Case>& cases, size_t width, const std::vector<Range>& ranges) {
  std::string source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
  if (width != 0) source += "__attribute__((intel_reqd_sub_group_size(" + std::to_string(width) + ")))\n";
  source += R"(kernel void k(global long* out) {
    const int id = get_group_id(0) * get_enqueued_local_size(0) + get_local_linear_id(), x = id * 37 % 23 - 9;
  )";
  if (width != 0) source += "const uint lane = get_sub_group_local_id();\n";
  source += "out += id * " + std::to_string(cases.size()) + ";\n";
  for (size_t i = 0; i < cases.size(); ++i) {
    source += cases[i].in_branch ? "if (id * 7 % 5 < 3) " : "";
    source += "out[" + std::to_string(i) + "] = " + cases[i].expression + ";\n";
  }
  const Kernel kernel(source + "}", "-cl-std=CL3.0");

  for (const Range& range : ranges) {
    const size_t items = std::reduce(range.global.begin(), range.global.end(), size_t{1}, std::multiplies());
    const size_t group = std::reduce(range.local.begin(), range.local.end(), size_t{1}, std::multiplies());
    const Buffer<cl_long> out(items * cases.size());
    kernel.run(range, out);
    const Values results = out.read();
    for (size_t i = 0; i < cases.size(); ++i) {
      Values actual;
      Values expected;
      for (size_t id = 0; id < items; ++id) {
        const size_t run = width != 0 ? width : group;
        const size_t first = id - id % group % run;
        const Member member{id, first, std::min({first + run, id - id % group + group, items}) - first};
        actual.push_back(results[id * cases.size() + i]);
        expected.push_back(cases[i].in_branch && !takes_branch(id) ? 0 : cases[i].expected(member));
      }
      EXPECT_EQ(actual, expected) << cases[i].expression << ", in groups of " << group;
    }
  }
}

/// Groups that end in a short sub-group, a short last group, and sub-groups that span rows.
const std::vector<Range> odd_ranges{{.global = {150}, .local = {69}}, {.global = {5, 3, 2}, .local = {5, 3, 2}}};

class SubGroup : public testing::TestWithParam<size_t> {
 protected:
  void SetUp() override {
    if (!has_extension("cl_intel_required_subgroup_size")) GTEST_SKIP() << "the device has one sub-group size";
    if (!has_sub_group_size(GetParam())) GTEST_SKIP() << "the device has no sub-groups of this size";
  }
};

INSTANTIATE_TEST_SUITE_P(Widths, SubGroup, testing::Values(4, 8, 16, 32, 64), testing::PrintToStringParamName());

TEST_P(SubGroup, CollectivesCoverJustTheMembers) {
  expect_cases(
      {{"lane", &Member::lane},
       {"get_sub_group_size()", [](const Member& m) { return m.size; }},
       {"sub_group_reduce_add(x)", [](const Member& m) { return sum(m.all()); }},
       {"sub_group_reduce_min((double)x + 20)", [](const Member& m) { return lowest(m.all(), 0) + 20; }},
       {"sub_group_scan_inclusive_add(x * (1L << 33))",
        [](const Member& m) { return sum(m.values(0, m.lane() + 1)) << 33; }},
       {"sub_group_scan_exclusive_min((char)x)",
        [](const Member& m) { return lowest(m.values(0, m.lane()), SCHAR_MAX); }},
       {"sub_group_broadcast((half3)x, get_sub_group_size() - 1).z", [](const Member& m) { return m.at(m.size - 1); }},
       {"sub_group_shuffle(x, lane / 2)", [](const Member& m) { return m.at(m.lane() / 2); }},
       {"sub_group_all(x > -9) != 0", [](const Member& m) { return lowest(m.all(), 0) > -9; }},
       // Ballots have a bit for each lane of a full sub-group.
       {"sub_group_ballot_bit_count(get_sub_group_ge_mask())", [](const Member& m) { return GetParam() - m.lane(); }},
       {"sub_group_ballot_find_msb(~(uint4)0)", [](const Member&) { return GetParam() - 1; }}},
      GetParam(), odd_ranges);
}

TEST_P(SubGroup, NonUniformFunctionsSeeOnlyActiveLanes) {
  const auto ballot = [](const Member& m) {
    cl_ulong lanes = 0;
    for (size_t i = 0; i < m.size; ++i) lanes |= cl_ulong{takes_branch(m.first + i) && m.at(i) > 0} << i;
    return lanes;
  };
  expect_cases(
      {{"sub_group_non_uniform_reduce_add((float)x)", [](const Member& m) { return sum(m.values(0, m.size, true)); },
        true},
       {"sub_group_non_uniform_scan_exclusive_min(x)",
        [](const Member& m) { return lowest(m.values(0, m.lane(), true), INT_MAX); }, true},
       {"sub_group_clustered_reduce_add((long)x, 4)",
        [](const Member& m) { return sum(m.values(m.lane() & ~3, (m.lane() | 3) + 1, true)); }, true},
       {"sub_group_elect() != 0", [](const Member& m) { return m.values(0, m.lane(), true).empty(); }, true},
       {"sub_group_broadcast_first(x)", [](const Member& m) { return m.values(0, m.size, true).front(); }, true},
       {"as_long(sub_group_ballot(x > 0).lo)", ballot, true}},
      GetParam(), odd_ranges);
}

TEST_P(SubGroup, ValuesMoveBetweenLanes) {
  expect_cases({{"sub_group_shuffle_xor((short)x, 3)", [](const Member& m) { return m.at(m.lane() ^ 3); }},
                {"sub_group_rotate(x, -1)", [](const Member& m) { return m.at((m.lane() - 1) % m.size); }},
                {"sub_group_clustered_rotate(x, 5, 4)",
                 [](const Member& m) { return m.at((m.lane() & ~3) + (m.lane() + 5) % 4); }},
                {"intel_sub_group_shuffle_down((int2)x, (int2)(x + 100), 3).y",
                 [](const Member& m) { return m.at((m.lane() + 3) % m.size) + (m.lane() + 3 >= m.size ? 100 : 0); }},
                {"intel_sub_group_shuffle_up(x + 100, x, 2)",
                 [](const Member& m) { return m.at((m.lane() - 2) % m.size) + (m.lane() < 2 ? 100 : 0); }}},
               GetParam(), {{.global = {128}, .local = {64}}});
}

TEST_P(SubGroup, HostAndKernelAgreeOnTheSplit) {
  const size_t width = GetParam();
  const Kernel kernel("__attribute__((intel_reqd_sub_group_size(" + std::to_string(width) + R"()))
    kernel void k(global uint4* out) {
      out[get_global_id(0)] =
          (uint4)(get_sub_group_id(), get_num_sub_groups(), get_enqueued_num_sub_groups(), get_max_sub_group_size());
    })",
                      "-cl-std=CL3.0");
  for (const size_t group : {size_t{1}, width - 1, 2 * width + 1}) {
    const auto ask = [&](cl_kernel_sub_group_info name) {
      return info<size_t>(clGetKernelSubGroupInfo, kernel.get(), device(), name, sizeof group, &group);
    };
    const size_t count = ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE);
    const size_t largest = ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
    EXPECT_EQ(count, (group + width - 1) / width);
    const Buffer<cl_uint> out(4 * (group + 1));
    kernel.run({.global = {group + 1}, .local = {group}}, out);
    std::vector<size_t> expected;
    for (size_t id = 0; id < group; ++id) expected.insert(expected.end(), {id / width, count, count, largest});
    expected.insert(expected.end(), {0, 1, count, largest});
    EXPECT_THAT(out.read(), testing::ElementsAreArray(expected)) << "in groups of " << group;
  }
}

TEST_P(SubGroup, BlockAccessesStrideByTheWidth) {
  const size_t width = GetParam();
  const Kernel kernel("__attribute__((intel_reqd_sub_group_size(" + std::to_string(width) + R"()))
    kernel void k(global uint* data) {
      const uint4 value = intel_sub_group_block_read4(data);
      intel_sub_group_block_write2(data, value.wx + get_sub_group_local_id());
    })");
  std::vector<cl_uint> values(4 * width);
  std::iota(values.begin(), values.end(), 0);
  const Buffer data(values);
  kernel.run({.global = {width}, .local = {width}}, data);
  for (size_t lane = 0; lane < width; ++lane) {
    values[lane] = 3 * width + 2 * lane;
    values[width + lane] = 2 * lane;
  }
  EXPECT_EQ(data.read(), values);
}

TEST(SubGroupOfARow, WorkGroup8Or16WideHasSubGroupsOfItsWidth) {
  const Kernel kernel(R"(kernel void run(global uint* out) {
    const uint index = get_local_linear_id();
    out[2 * index] = get_max_sub_group_size();
    out[2 * index + 1] = intel_sub_group_shuffle(index, 3) + 1000 * popcount(sub_group_ballot(1).x);
  })",
                      "-cl-std=CL3.0");
  // More shapes than get a variant of their own, so that later ones assume no local size.
  for (size_t height = 1; height <= 16; ++height) {
    for (const size_t width : {8, 16}) {
      const std::array local{width, height};
      const Buffer<unsigned> out(2 * width * height);
      kernel.run({{width, height}, {width, height}}, out);
      std::vector<unsigned> expected;
      for (unsigned index = 0; index < width * height; ++index)
        expected.insert(expected.end(), {unsigned(width), unsigned(index / width * width + 3 + 1000 * width)});
      EXPECT_EQ(out.read(), expected) << width << " x " << height;
      const auto query = [&](cl_kernel_sub_group_info name) {
        return info<size_t>(clGetKernelSubGroupInfo, kernel.get(), device(), name, sizeof local, local.data());
      };
      EXPECT_EQ(query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), width);
      EXPECT_EQ(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), height);
    }
  }
}

TEST(WorkGroup, CollectivesFollowOneAnotherWithoutMixing) {
  expect_cases(
      {{"work_group_reduce_add(x)", [](const Member& m) { return sum(m.all()); }},
       {"work_group_scan_inclusive_add(x * (1L << 33))",
        [](const Member& m) { return sum(m.values(0, m.lane() + 1)) << 33; }},
       {"work_group_scan_exclusive_min(x)", [](const Member& m) { return lowest(m.values(0, m.lane()), INT_MAX); }},
       {"work_group_reduce_min((double)x + 20)", [](const Member& m) { return lowest(m.all(), 0) + 20; }},
       {"work_group_broadcast((half)x, 3)", [](const Member& m) { return m.at(3); }},
       {"work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1)",
        [](const Member& m) { return m.at(m.size - 1); }},
       {"work_group_any(id == 70) != 0", [](const Member& m) { return m.first == 69; }},
       {"work_group_all(id != 70) != 0", [](const Member& m) { return m.first != 69; }}},
      0, odd_ranges);
}

}  // namespace
}  // namespace weft::test
