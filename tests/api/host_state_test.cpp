// The state of the application's process: exit, the floating-point environment, and the address space.
#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <ctime>
#include <thread>

#include "calls.h"

namespace weft::test {
namespace {

/// Launches a kernel that needs local memory often enough that the calling thread runs it.
bool reverses_through_local_memory() {
  static const auto* const reverse = new Kernel(R"(
    kernel void reverse(global int* data) {
      local int shared[4];
      shared[get_local_id(0)] = data[get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_local_id(0)] = shared[3 - get_local_id(0)];
    })");
  const Buffer<int> data{1, 2, 3, 4};
  for (int round = 0; round < 51; ++round) reverse->run({.global = {4}, .local = {4}}, data);
  return data.read() == std::vector{4, 3, 2, 1};
}

TEST(Exit, HandlerMayLaunchKernels) {
  CONTINUE_IN_CHILD();
  ASSERT_TRUE(reverses_through_local_memory());
  std::atexit([] { _exit(reverses_through_local_memory() ? 0 : 1); });
  std::exit(2);
}

TEST(Exit, ThreadSpecificDestructorMayLaunchKernels) {
  CONTINUE_IN_CHILD();
  ASSERT_TRUE(reverses_through_local_memory());
  pthread_key_t key{};
  ASSERT_EQ(
      pthread_key_create(&key, [](void* result) { *static_cast<bool*>(result) = reverses_through_local_memory(); }), 0);
  bool result = false;
  std::thread([&] {
    if (reverses_through_local_memory()) pthread_setspecific(key, &result);
  }).join();
  EXPECT_TRUE(result);
}

TEST(RoundingMode, DoesNotAffectFillImage) {
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const Memory image = create(clCreateImage2D, context(), 0, &format, 1, 1, 0, nullptr);
  const float colour[]{0.25F, 0.75F, 0.001F, 0.999F};  // Times 255: 63.75, 191.25, 0.255 and 254.745.
  const size_t origin[]{0, 0, 0}, region[]{1, 1, 1};
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    const cl_int code = clEnqueueFillImage(queue(), image, colour, origin, region, NO_EVENTS);
    EXPECT_EQ(std::fegetround(), mode);
    std::fesetround(FE_TONEAREST);
    check(code);
    Bytes pixel(4);
    check(clEnqueueReadImage(queue(), image, CL_TRUE, origin, region, 0, 0, pixel.data(), NO_EVENTS));
    EXPECT_EQ(pixel, (Bytes{64, 191, 0, 255})) << mode;
  }
}

TEST(RoundingMode, DoesNotAffectPrintf) {
  CONTINUE_IN_CHILD();
  std::fesetround(FE_UPWARD);  // Threads inherit it.
  const Kernel print(R"(kernel void print(float value) { printf("%.1f", value); })");
  testing::internal::CaptureStdout();
  print.run({{1}}, 0.125F);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "0.1");
}

TEST(Printf, OverflowIsReportedOnStandardOutput) {
  constexpr size_t format_size = 4000;
  const Kernel print("kernel void print() { printf(\"%.0s\", \"" + std::string(format_size, 'x') + "\"); }");
  testing::internal::CaptureStdout();
  print.run({{device_info<size_t>(CL_DEVICE_PRINTF_BUFFER_SIZE) / format_size + 1}});
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::StartsWith("weft: printf output is truncated"));
}

TEST(Buffer, KernelMayLoadOneRowBeyondEachEnd) {
  if (!is_cpu()) GTEST_SKIP();
  const Kernel stencil(R"(
    kernel void stencil(volatile global const int* grid, global int* sums, int width, int height) {
      int column = get_global_id(0), above = grid[column - width - 1], below = grid[height * width + column + 1];
      sums[column] = grid[column] + (height == 0 ? above + below : 0);
    })");
  constexpr int height = 8;
  for (const int width : {16, 1024, 3000, 8192, 65536, 200'000}) {
    const Buffer<int> grid(height * width, 5), sums(width);
    stencil.run({{static_cast<size_t>(width)}}, grid, sums, width, height);
    EXPECT_TRUE(sums.read() == std::vector(width, 5)) << width;
  }
}

TEST(Buffer, ThousandsOfMediumOnesUseFewMemoryMappings) {
  if (!is_cpu()) GTEST_SKIP();
  const auto count_mappings = [] { return std::ranges::count(read_file("/proc/self/maps"), '\n'); };
  const auto initial_count = count_mappings();
  std::vector<Memory> buffers;
  for (int index = 0; index < 8000; ++index) buffers.push_back(new_buffer(128 << 10));
  EXPECT_LT(count_mappings() - initial_count, 400);
  for (size_t index = 0; index < buffers.size(); index += 2) buffers[index] = {};
  EXPECT_LT(count_mappings() - initial_count, 400);
}

TEST(Buffer, MediumOnesInSharedMappingsAreDisjointAndZeroedForAnotherContext) {
  constexpr size_t size = 100'000, buffer_count = 200;
  std::vector<Memory> buffers;
  for (size_t index = 0; index < buffer_count; ++index) {
    fill(queue(), buffers.emplace_back(new_buffer(size)), static_cast<int>(0x01010101U * (index + 1)), {}, size / 4);
  }
  for (size_t index = 0; index < buffer_count; ++index) {
    EXPECT_TRUE(read_bytes(buffers[index]) == Bytes(size, index + 1)) << index;
    if (index % 4 != 0) buffers[index] = {};
  }
  if (!is_cpu()) return;
  const auto other_context = new_context();
  const Queue other_queue = create(clCreateCommandQueue, other_context, device(), 0);
  for (Memory& buffer : buffers) {
    if (buffer != nullptr) continue;
    buffer = create(clCreateBuffer, other_context, 0, size, nullptr);
    EXPECT_TRUE(read_bytes(buffer, other_queue) == Bytes(size, 0));
  }
}

TEST(Map, HundredThousandRegionsTakeLinearTime) {
  if (!is_cpu()) GTEST_SKIP();
  constexpr size_t region_count = 100'000, region_size = 16;
  const Memory buffer = new_buffer(region_count * region_size);
  const std::clock_t start = std::clock();
  std::vector<void*> pointers;
  for (size_t index = 0; index < region_count; ++index) {
    pointers.push_back(clEnqueueMapBuffer(queue(), buffer, CL_TRUE, CL_MAP_WRITE, index * region_size, region_size,
                                          NO_EVENTS, nullptr));
    ASSERT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer.get(), CL_MEM_MAP_COUNT), index + 1);
  }
  for (void* pointer : pointers) check(clEnqueueUnmapMemObject(queue(), buffer, pointer, NO_EVENTS));
  EXPECT_LT(std::clock() - start, 20 * CLOCKS_PER_SEC) << "comparing every pair takes minutes";
}

}  // namespace
}  // namespace weft::test
