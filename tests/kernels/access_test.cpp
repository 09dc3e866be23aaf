// Loads and stores in the patterns that widening treats specially.
#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "plans.h"

namespace weft {
namespace {

using Access = UnderEachPlan;

/// Large enough for the default plan to widen, and no multiple of any tile.
constexpr size_t count = 20011;

template <class T>
std::vector<T> scrambled(size_t size) {
  std::vector<T> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = static_cast<T>(i * 2654435761U >> 7);
  return values;
}

TEST_P(Access, ClampedNeighboursStopAtBothEnds) {
  const std::vector<int> values = scrambled<int>(count);
  const test::Buffer<int> in(values), out(count);
  kernel(R"(kernel void smooth(global const int* in, global int* out, int n, int reach) {
    int i = get_global_id(0), sum = 0;
    for (int d = -reach; d <= reach; d++) sum ^= in[clamp(i + d, 0, n - 1)] + d;
    out[i] = sum;
  })")
      .run({{count}}, in, out, int{count}, 3);
  std::vector<int> expected(count);
  for (int i = 0; i < int{count}; ++i) {
    for (int d = -3; d <= 3; ++d) expected[i] ^= values[std::clamp(i + d, 0, int{count} - 1)] + d;
  }
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Access, FlatIndexIsTakenApartByDivision) {
  constexpr int width = 211;
  const std::vector<int> values = scrambled<int>(count + width);
  const test::Buffer<int> in(values), out(count);
  kernel(R"(kernel void shift_rows(global const int* in, global int* out, int width) {
    int i = get_global_id(0), row = i / width, column = i % width;
    out[i] = in[row * width + (column + 5) % width] + row;
  })")
      .run({{count}}, in, out, width);
  std::vector<int> expected(count);
  for (int i = 0; i < int{count}; ++i) expected[i] = values[i / width * width + (i % width + 5) % width] + i / width;
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Access, FieldsThatAreNotWrittenKeepTheirBytes) {
  const std::vector<uint8_t> before = scrambled<uint8_t>(4 * count);
  const test::Buffer<uint8_t> pixels(before);
  kernel(R"(kernel void swap_red_and_blue(global uchar* pixels) {
    global uchar* pixel = pixels + 4 * get_global_id(0);
    uchar red = pixel[0], blue = pixel[2];
    if (red > 50) pixel[0] = blue, pixel[2] = red;
  })")
      .run({{count}}, pixels);
  std::vector<uint8_t> expected = before;
  for (size_t i = 0; i < expected.size(); i += 4) {
    if (expected[i] > 50) std::swap(expected[i], expected[i + 2]);
  }
  EXPECT_EQ(pixels.read(), expected);
}

TEST_P(Access, TranspositionOfAnOddSizeMovesEveryElement) {
  constexpr size_t width = 173, height = 131;
  const std::vector<int> values = scrambled<int>(width * height);
  const test::Buffer<int> in(values), out(values.size());
  kernel(R"(kernel void transpose(global const int* in, global int* out) {
    uint x = get_global_id(0), y = get_global_id(1);
    out[x * get_global_size(1) + y] = in[y * get_global_size(0) + x];
  })")
      .run({{width, height}}, in, out);
  std::vector<int> expected(values.size());
  for (size_t i = 0; i < values.size(); ++i) expected[i % width * height + i / width] = values[i];
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Access, UnsignedIndexThatWrapsInAnInactiveLaneIsRightInTheOthers) {
  const std::vector<int> values = scrambled<int>(count);
  const test::Buffer<int> in(values), out(count, -1);
  kernel(R"(kernel void delay(global const int* in, global int* out, uint by) {
    uint i = get_global_id(0), from = i - by;
    if (from < i) out[i] = in[from];
  })")
      .run({{count}}, in, out, 3U);
  std::vector<int> expected(count, -1);
  std::copy(values.begin(), values.end() - 3, expected.begin() + 3);
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Access, InactiveLanesNeverTouchThePageAfterABuffer) {
  constexpr size_t mapped = size_t{1} << 16, guard = size_t{1} << 16;
  auto* memory = static_cast<uint8_t*>(mmap(nullptr, mapped + guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory, mapped, PROT_READ | PROT_WRITE), 0);
  uint8_t* bytes = memory + mapped - 3 * count;
  std::iota(bytes, memory + mapped, uint8_t{0});
  std::vector<uint8_t> expected(bytes, memory + mapped);
  for (size_t i = 0; i < expected.size(); i += 3) expected[i] += expected[i + 2];
  {
    const auto buffer = test::create(clCreateBuffer, test::context(), CL_MEM_USE_HOST_PTR, 3 * count, bytes);
    kernel(R"(kernel void add(global uchar* rgb, int n) {
      int i = get_global_id(0);
      if (i < n) rgb[3 * i] += rgb[3 * i + 2];
    })")
        .run({{20480}, {64}}, buffer, int{count});
    std::vector<uint8_t> found(expected.size());
    test::check(
        clEnqueueReadBuffer(test::queue(), buffer, CL_TRUE, 0, found.size(), found.data(), 0, nullptr, nullptr));
    EXPECT_EQ(found, expected);
  }
  munmap(memory, mapped + guard);
}

TEST_P(Access, ValueLoadedBeforeAStoreIsTheOldOne) {
  std::vector<cl_long> steps(3 * count), expected(count, 1);
  std::iota(steps.begin(), steps.end(), 0);
  std::iota(expected.begin() + 2, expected.end(), count + 2);
  const test::Buffer<cl_long> latest(count), before(count);
  kernel(R"(kernel void k(global const long* steps, global long* latest, global long* before, int turns) {
    const int id = get_global_id(0), size = get_global_size(0);
    long old = 1;
    for (global const long *step = steps + id, *end = step + turns * size; step < end; step += size) {
      if (id >= 2) old = latest[id], latest[id] = *step;
    }
    before[id] = old;
  })")
      .run({{count}}, test::Buffer<cl_long>(steps), latest, before, 3);
  EXPECT_EQ(before.read(), expected);
}

/// The offset makes the ids 64 bits wide.
TEST(Rows, IndexMayBeNegativeInOneThatSkipsIt) {
  std::vector<cl_int> expected(128);
  std::iota(expected.begin(), expected.end(), 1);
  const test::Buffer<cl_int> out(expected.size());
  test::Kernel(R"(kernel void count(global int* out) {
    local int tile[128];
    const int i = get_local_id(1) * get_local_size(0) + get_local_id(0);
    tile[i] = 1;
    for (int gap = 1; gap < 128; gap <<= 1) {
      barrier(CLK_LOCAL_MEM_FENCE);
      const int before = i >= gap ? tile[i - gap] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      tile[i] += before;
    }
    out[i] = tile[i];
  })",
               "-weft-plan=lanes=4,rows=4,along=x,interior=0,unroll=1 -weft-specialise")
      .run({.global = {32, 4}, .local = {32, 4}, .offset = {size_t{1} << 40, 0}}, out);
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Access, GenericPointerIsAConstantAddressOrAPrivateOne) {
  constexpr size_t count = 64;
  auto* values = static_cast<int*>(clSVMAlloc(test::context(), CL_MEM_READ_WRITE, count * sizeof(int), 0));
  ASSERT_NE(values, nullptr);
  const int seven = 7;
  test::check(
      clEnqueueSVMMemFill(test::queue(), values, &seven, sizeof seven, count * sizeof(int), 0, nullptr, nullptr));
  const test::Kernel pad = kernel(R"(typedef struct { ulong address; int count; } Span;
  kernel void pad(global int* out, Span span) {
    int padding = -1, index = get_global_id(0);
    const int* element = (const int*)span.address + index;
    out[index] = *(index < span.count ? element : &padding);
  })",
                                  "-cl-std=CL3.0");
  test::check(clSetKernelExecInfo(pad, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, static_cast<void*>(&values)));
  const test::Buffer<int> out(2 * count);
  pad.run({{2 * count}}, out, std::array<uint64_t, 2>{reinterpret_cast<uint64_t>(values), count});
  std::vector<int> expected(count, 7);
  expected.resize(2 * count, -1);
  EXPECT_EQ(out.read(), expected);
  clSVMFree(test::context(), values);
}

INSTANTIATE_FOR_EACH_PLAN(Access);

}  // namespace
}  // namespace weft
