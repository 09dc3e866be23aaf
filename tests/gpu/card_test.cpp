// What only a real card can show. Tiles are checked on the CPU too, where the GPU's plans must do no harm.

#include "api/calls.h"

namespace weft::test {
namespace {

#define NEEDS_GPU() \
  if (is_cpu()) GTEST_SKIP() << "this device is not a GPU"

class Tiles : public testing::TestWithParam<const char*> {
 protected:
  static Kernel kernel(const std::string& source) {
    return Kernel(source, std::string("-weft-specialise -weft-plan=") + GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(, Tiles,
                         testing::Values("lanes=4,rows=2,interior=1", "lanes=2,rows=4,spread=1,width=8,height=4",
                                         "lanes=8,spread=2,interior=1", "lanes=16"));

std::vector<unsigned> numbers(size_t count) {
  std::vector<unsigned> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = i * 2654435761U >> 20;
  return values;
}

TEST_P(Tiles, StencilWithClampsIsRightAtEveryEdge) {
  constexpr int width = 1001, height = 37;
  const std::vector<unsigned> in = numbers(size_t{width} * height);
  std::vector<unsigned> expected;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x)
      expected.push_back(in[y * width + std::max(x - 1, 0)] + 3 * in[std::min(y + 1, height - 1) * width + x]);
  }
  const Buffer<unsigned> out(in.size());
  kernel(R"(kernel void k(global const uint* in, global uint* out, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = in[y * w + max(x - 1, 0)] + 3 * in[min(y + 1, h - 1) * w + x];
  })")
      .run({.global = {width, height}}, Buffer(in), out, width, height);
  EXPECT_EQ(out.read(), expected);
}

TEST_P(Tiles, WorkItemsLeaveLoopsAtTheirOwnTimesBetweenBarriers) {
  constexpr size_t groups = 21, size = 128, count = groups * size - 50;
  const std::vector<unsigned> in = numbers(count);
  std::vector<unsigned> expected(groups);
  for (size_t i = 0; i < count; ++i) expected[i / size] += std::popcount(in[i]) * (i % size);
  const Buffer<unsigned> out(groups);
  kernel(R"(kernel void k(global const uint* in, global uint* out, local uint* part, uint count) {
    uint id = get_local_id(0), sum = 0;
    for (uint bits = get_global_id(0) < count ? in[get_global_id(0)] : 0; bits != 0; bits /= 2) sum += bits % 2 * id;
    part[id] = sum;
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (id < step) part[id] += part[id + step];
    }
    if (id == 0) out[get_group_id(0)] = part[0];
  })")
      .run({.global = {groups * size}, .local = {size}}, Buffer(in), out, Local{4 * size}, unsigned{count});
  EXPECT_EQ(out.read(), expected);
}

TEST(Card, StoreOfAFloatsLowBitsDoesNotConvertIt) {
  const Buffer<unsigned char> byte(1);
  const Buffer<unsigned> word(1);
  Kernel(R"(kernel void k(global uchar* byte, global uint* word, float x, double y) {
    *byte = as_uint(x + 0x1p23f);
    *word = as_ulong(y + 0x1p52);
  })")
      .run({.global = {1}}, byte, word, 7.0F, 9.0);
  EXPECT_EQ(byte.read()[0], 7);
  EXPECT_EQ(word.read()[0], 9U);
}

TEST(Card, IndexThatIsNarrowedWrapsAround) {
  const std::vector<unsigned> in = numbers(256);
  const Buffer<unsigned> out(16);
  Kernel(
      "kernel void k(global uint* in, global uint* out) { int i = get_global_id(0); out[i] = in[(char)(i + 120) + "
      "128]; }",
      "-cl-opt-disable")
      .run({.global = {16}}, Buffer(in), out);
  EXPECT_EQ(out.read()[7], in[255]);
  EXPECT_EQ(out.read()[9], in[1]);
}

TEST(Card, EstimatesOfConstantsHaveTheBitsOfAnyOther) {
  NEEDS_GPU();
  const char* source = R"(kernel void k(global float4* out, int n) {
    out[get_global_id(0)] = (float4)(get_global_id(0) / (float)n, sqrt((float)n), rsqrt((float)n), native_sin((float)n));
  })";
  for (const int n : {3, 41, 999}) {
    const Buffer<unsigned> general(4096), special(4096);
    Kernel(source).run({.global = {1024}}, general, n);
    Kernel(source, "-weft-specialise").run({.global = {1024}}, special, n);
    EXPECT_EQ(general.read(), special.read());
  }
}

TEST(Card, EveryGroupOfARangeBeyondOneGridRunsOnce) {
  NEEDS_GPU();
  const Buffer<int> out(size_t{2} * 70000);
  Kernel("kernel void k(global int* a) { a[get_group_id(1) * 2 + get_local_id(0)] += 1; }")
      .run({.global = {2, 70000}, .local = {2, 1}}, out);
  EXPECT_EQ(out.read(), std::vector(out.size(), 1));
}

TEST(Card, IllegalAddressGivesAnErrorAndAMessage) {
  NEEDS_GPU();
  if (!in_child()) {
    const Outcome child = rerun({{"WEFT_LOG", "1"}});
    EXPECT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, testing::HasSubstr("illegal memory access"));
    return;
  }
  const Kernel kernel("kernel void k(ulong address) { *(global int*)address = 1; }");
  kernel.set(0, cl_ulong{4096});
  check(kernel.enqueue({.global = {1}}));
  EXPECT_EQ(clFinish(queue()), CL_OUT_OF_RESOURCES);
}

TEST(Card, RunningOutOfMemoryIsAnErrorThatPasses) {
  NEEDS_GPU();
  std::vector<Memory> buffers;
  cl_int code = CL_SUCCESS;
  while (code == CL_SUCCESS && buffers.size() < 3) {
    buffers.push_back(new_buffer(device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)));
    code = clEnqueueWriteBuffer(queue(), buffers.back(), CL_TRUE, 0, 1, "", NO_EVENTS);
  }
  EXPECT_EQ(code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  buffers.clear();
  const Buffer<int> data{1};
  Kernel(add_source).run({.global = {1}}, data, 2);
  EXPECT_EQ(data.read(), std::vector{3});
}

}  // namespace
}  // namespace weft::test
