// Barriers in every kind of control flow that the language allows. Each kernel has a twin in C++ that moves a whole
// work-group in step.

#include <algorithm>
#include <functional>
#include <span>

#include "kernels/plans.h"

namespace weft {
namespace {

constexpr const char* head = R"(
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define MIX { ring[lid] = v; SYNC; v = 3 * v + ring[(lid + 1) % size]; SYNC; }
uint mix_in_function(local uint* ring, int lid, int size, uint v) { MIX return v; }

kernel void run(global uint* data, int three) {
  local uint ring[64];
  const int lid = get_local_id(0), size = get_local_size(0), group = get_group_id(0);
  uint v = data[get_global_id(0)];
)";

struct Group {
  std::span<cl_uint> values;
  int index;

  /// What MIX does.
  void mix(int times = 1) const {
    for (; times > 0; --times) {
      const std::vector<cl_uint> ring(values.begin(), values.end());
      for (size_t lid = 0; lid < ring.size(); ++lid) values[lid] = 3 * ring[lid] + ring[(lid + 1) % ring.size()];
    }
  }

  void each(const std::function<void(cl_uint& v, int lid)>& step) const {
    for (size_t lid = 0; lid < values.size(); ++lid) step(values[lid], static_cast<int>(lid));
  }
};

class Barrier : public UnderEachPlan {
 protected:
  /// Runs `body` in groups of several sizes, the last group of one launch being smaller than the others.
  static void expect_like(const std::string& body, const std::function<void(const Group&)>& twin) {
    const test::Kernel run = kernel(head + body + "\n  data[get_global_id(0)] = v;\n}", "-cl-std=CL3.0");
    for (const auto& [global, local] : {std::pair<size_t, size_t>{4, 1}, {28, 7}, {203, 48}}) {
      std::vector<cl_uint> values(global);
      for (size_t i = 0; i < global; ++i) values[i] = i * i + 5;
      const test::Buffer<cl_uint> data(values);
      run.run({.global = {global}, .local = {local}}, data, 3);
      for (size_t first = 0; first < global; first += local) {
        twin({std::span(values).subspan(first, std::min(local, global - first)), static_cast<int>(first / local)});
      }
      EXPECT_EQ(data.read(), values) << "in groups of " << local;
    }
  }
};
INSTANTIATE_FOR_EACH_PLAN(Barrier);

TEST_P(Barrier, MayStandInTheSharedTurnsOfALoopOfUnevenLength) {
  expect_like("for (int turn = 0; turn < three + lid; turn++) { if (turn < three) MIX v += turn; }",
              [](const Group& g) {
                for (int turn = 0; turn < 3 + 48; ++turn) {
                  if (turn < 3) g.mix();
                  g.each([&](cl_uint& v, int lid) { v += turn < 3 + lid ? turn : 0; });
                }
              });
}

TEST_P(Barrier, IsNotUpsetByWaysOutThatNobodyTakes) {
  expect_like(R"(
      if (lid > 100 * three) return;
      for (int turn = 0; turn < three; turn++) {
        if (lid == 100 + turn) break;
        MIX
        if (lid % 2 && lid > 200 - three) return;
        if (lid == 100 * three) continue;
        MIX
        if (lid == -three) goto end;
      }
      MIX
      end:)",
              [](const Group& g) { g.mix(7); });
}

TEST_P(Barrier, MayBeFollowedByReturnsOfSomeWorkItems) {
  expect_like("MIX data[get_global_id(0)] = v; if (lid % three == 1) return; v += 9;", [](const Group& g) {
    g.mix();
    g.each([](cl_uint& v, int lid) { v += lid % 3 == 1 ? 0 : 9; });
  });
}

TEST_P(Barrier, IsSkippedByAGroupThatReturnsAsOne) {
  expect_like("if (group % 2) return; MIX", [](const Group& g) { g.mix(g.index % 2 == 0 ? 1 : 0); });
}

TEST_P(Barrier, DiffersFromGroupToGroup) {
  expect_like("if (group % 2) { v += lid; MIX } else { MIX v ^= lid; MIX }", [](const Group& g) {
    if (g.index % 2 == 0) g.mix();
    g.each([&](cl_uint& v, int lid) { v = g.index % 2 == 0 ? v ^ lid : v + lid; });
    g.mix();
  });
}

TEST_P(Barrier, MayStandInALoopThatNeverRuns) {
  expect_like("for (int turn = 0; turn < group; turn++) MIX", [](const Group& g) { g.mix(g.index); });
}

TEST_P(Barrier, MayStandInNestedLoopsWithSeveralExits) {
  expect_like(R"(
      for (int i = 0; i < 4; i++) {
        int j = 0;
        do {
          if (j == 1) continue;
          MIX
          if (i + j == three + 1) goto done;
          if (j == three - 1) break;
        } while (++j < 9);
      }
      done:)",
              [](const Group& g) { g.mix(6); });
}

TEST_P(Barrier, MayStandInCasesThatFallThrough) {
  expect_like("switch (group) { case 0: MIX case 1: MIX break; case 2: break; default: MIX MIX MIX }",
              [](const Group& g) { g.mix(g.index < 3 ? 2 - g.index : 3); });
}

TEST_P(Barrier, MayStandInALoopWithTwoEntries) {
  expect_like("int turn = 0; if (group % 2) goto middle; top: MIX middle: v += lid; MIX if (++turn < three) goto top;",
              [](const Group& g) {
                for (int turn = 0; turn < 3; ++turn) {
                  if (turn > 0 || g.index % 2 == 0) g.mix();
                  g.each([](cl_uint& v, int lid) { v += lid; });
                  g.mix();
                }
              });
}

TEST_P(Barrier, MayStandInAFunctionCalledFromSeveralPlaces) {
  expect_like("v = mix_in_function(ring, lid, size, v); if (group) v = mix_in_function(ring, lid, size, v);",
              [](const Group& g) { g.mix(g.index == 0 ? 1 : 2); });
}

TEST_P(Barrier, MayDependOnAValueThatOneWorkItemChose) {
  expect_like(R"(
      local int again;
      do {
        MIX
        if (lid == size - 1) again = ++three < 5 + group;
        SYNC;
      } while (again);)",
              [](const Group& g) { g.mix(2 + g.index); });
}

TEST_P(Barrier, KeepsValuesOfEveryKindAlive) {
  expect_like(R"(
      bool odd = lid & 1;
      uchar small = lid;
      double real = lid + 0.5;
      uint3 triple = (uint3)(1, lid, 2);
      uint pair[2] = {7, 8};
      uint* chosen = &pair[odd];
      int count = 0;
      while (count < lid % 5) count++;
      MIX
      *chosen += lid;
      MIX
      v += odd + small + (uint)(2 * real) + triple.y * triple.z + pair[1] + count;)",
              [](const Group& g) {
                g.mix(2);
                g.each([](cl_uint& v, int lid) { v += lid % 2 + 5 * lid + 1 + 8 + lid % 2 * lid + lid % 5; });
              });
}

TEST_P(Barrier, DoesNotLetALoadMoveBelowIt) {
  expect_like(R"(
      global uint* mine = data + get_global_id(0) - lid;
      uint before = mine[size - 1 - lid];
      barrier(CLK_GLOBAL_MEM_FENCE);
      mine[lid] = 0;
      barrier(CLK_GLOBAL_MEM_FENCE);
      v = before;)",
              [](const Group& g) { std::ranges::reverse(g.values); });
}

TEST_P(Barrier, JoinsAGroupOfThreeDimensions) {
  const test::Kernel mirror = kernel(R"(
      kernel void mirror(global int* out) {
        local int cube[2][3][5];
        int x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
        cube[z][y][x] = 100 * z + 10 * y + x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[(get_global_id(2) * 3 + y) * 5 + x] = cube[1 - z][2 - y][4 - x];
      })");
  const test::Buffer<int> out(60);
  mirror.run({.global = {5, 3, 4}, .local = {5, 3, 2}}, out);
  std::vector<int> expected(60);
  for (int i = 0; i < 60; ++i) expected[i] = 124 - (100 * (i / 15 % 2) + 10 * (i / 5 % 3) + i % 5);
  EXPECT_EQ(out.read(), expected);
}

}  // namespace
}  // namespace weft
