// The outputs of failed commands.
#include "failing_kernel.h"

namespace weft::test {
namespace {

class FailedLaunch : public testing::Test {
 protected:
  static constexpr size_t element_count = 64, byte_count = element_count * sizeof(int);

  void SetUp() override {
    if (!has_device_queues()) GTEST_SKIP();
    device_queue = create_device_queue(context(), device());
    increment.emplace(failing_kernel_source, "-cl-std=CL2.0");
    increment->set(0, data);
    increment->set(1, should_fail);
    increment->set(2, device_queue);
  }
  void TearDown() override { clFinish(queue()); }

  static cl_int launch_and_finish(const Kernel& kernel, size_t item_count = element_count) {
    check(kernel.enqueue({{item_count}}));
    return clFinish(queue());
  }
  void fail_launch() const { ASSERT_LT(launch_and_finish(*increment), 0); }

  static cl_int read_range(cl_mem buffer, size_t offset = 0, size_t size = byte_count, cl_command_queue on = queue()) {
    Bytes bytes(size);
    return clEnqueueReadBuffer(on, buffer, CL_TRUE, offset, size, bytes.data(), NO_EVENTS);
  }

  const Buffer<int> data{std::vector(element_count, 10)};
  const Buffer<int> other{std::vector(element_count, 20)};
  const Buffer<int> should_fail{1};
  Queue device_queue;
  std::optional<Kernel> increment;
};

TEST_F(FailedLaunch, OutputCannotBeReadFromAnyQueueOrView) {
  fail_launch();
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_EQ(read_range(data), CL_OUT_OF_RESOURCES);
    EXPECT_EQ(read_range(data, 0, 4, new_queue(out_of_order)), CL_OUT_OF_RESOURCES);
    EXPECT_EQ(read_range(new_sub_buffer(data, 128, 4), 0, 4), CL_OUT_OF_RESOURCES);
    for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE}) {
      EXPECT_EQ(refusal(clEnqueueMapBuffer, queue(), data.get(), CL_TRUE, flags, 0, 4, NO_EVENTS), CL_OUT_OF_RESOURCES);
    }
  }
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, data.get(), CL_MEM_MAP_COUNT), 0U);

  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = element_count};
  description.buffer = data;
  const Memory image = create(clCreateImage, context(), 0, &format, &description, nullptr);
  const size_t origin[]{0, 0, 0}, region[]{1, 1, 1};
  int pixel = 0;
  EXPECT_EQ(clEnqueueReadImage(queue(), image, CL_TRUE, origin, region, 0, 0, &pixel, NO_EVENTS), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(should_fail.read(), std::vector{1}) << "an input stays valid";
}

TEST_F(FailedLaunch, BlockingCallBehindItReturnsACodeThatClientsDoNotRetry) {
  const Event gate = new_gate();
  hold_back(queue(), gate);
  check(increment->enqueue({{element_count}}));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  const cl_int code = read_range(other);
  EXPECT_LT(code, 0);
  EXPECT_THAT(code, testing::Not(testing::AnyOf(CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE)));
  EXPECT_EQ(read_range(other), CL_SUCCESS);
}

TEST_F(FailedLaunch, FailsTheQueueAndTheOutputOfADependentCommand) {
  const Queue second_queue = new_queue();
  Event launch;
  check(increment->enqueue({{element_count}}, launch.address()));
  fill(second_queue, other, 1, {launch});
  EXPECT_LT(clFinish(second_queue), 0);
  EXPECT_EQ(clFinish(second_queue), CL_SUCCESS);
  EXPECT_EQ(read_range(other, 0, 4, second_queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(read_range(other, 4, 4, second_queue), CL_SUCCESS);
}

TEST_F(FailedLaunch, KernelsThatReadTheOutputFailAndInvalidateTheirOwn) {
  fail_launch();
  const Kernel add(add_source);
  add.set(0, data);
  add.set(1, 1);
  EXPECT_EQ(launch_and_finish(add), CL_OUT_OF_RESOURCES);
  const Kernel copy("kernel void copy(global int* from, global int* to) { to[get_global_id(0)] = *from; }");
  copy.set(0, data);
  copy.set(1, other);
  EXPECT_EQ(launch_and_finish(copy), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(read_range(other), CL_OUT_OF_RESOURCES);
}

TEST_F(FailedLaunch, CommandBufferThatReadsTheOutputFails) {
  fail_launch();
  cl_command_queue on = queue();
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &on, nullptr, nullptr);
  check(
      REVISED(clCommandCopyBufferKHR)(commands, nullptr, nullptr, data, other, 0, 0, 4, 0, nullptr, nullptr, nullptr));
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  check(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, NO_EVENTS));
  EXPECT_EQ(clFinish(queue()), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(read_range(other), CL_OUT_OF_RESOURCES);
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

TEST_F(FailedLaunch, OverwrittenBytesAndNoOthersBecomeValid) {
  fail_launch();
  const Kernel assign("kernel void assign(global int* data) { data[get_global_id(0)] = 7; }");
  assign.set(0, data);
  EXPECT_EQ(launch_and_finish(assign, 8), CL_SUCCESS);
  EXPECT_EQ(read_range(data, 0, 32), CL_SUCCESS);
  EXPECT_EQ(read_range(data, 32, 1), CL_OUT_OF_RESOURCES);

  // Two rows of 4 bytes, at offsets 32 and 48.
  const size_t origin[]{32, 0, 0}, host_origin[]{0, 0, 0}, region[]{4, 2, 1};
  const int rows[]{1, 2};
  check(clEnqueueWriteBufferRect(queue(), data, CL_TRUE, origin, host_origin, region, 16, 0, 0, 0, rows, NO_EVENTS));
  EXPECT_EQ(read_range(data, 48, 4), CL_SUCCESS);
  EXPECT_EQ(read_range(data, 36, 4), CL_OUT_OF_RESOURCES);

  void* mapped =
      clEnqueueMapBuffer(queue(), data, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, byte_count, NO_EVENTS, nullptr);
  ASSERT_NE(mapped, nullptr);
  std::fill_n(static_cast<int*>(mapped), element_count, 3);
  check(clEnqueueUnmapMemObject(queue(), data, mapped, NO_EVENTS));
  EXPECT_EQ(data.read(), std::vector(element_count, 3));
}

TEST_F(FailedLaunch, RepeatingTheLaunchesInOrderRecovers) {
  fail_launch();
  const Kernel add(add_source);
  add.set(0, data);
  add.set(1, 100);
  for (int attempt = 0; attempt < 2; ++attempt) EXPECT_LT(launch_and_finish(add), 0);
  should_fail.write({0});
  EXPECT_EQ(launch_and_finish(*increment), CL_SUCCESS);
  EXPECT_EQ(read_range(data), CL_OUT_OF_RESOURCES) << "add has not been repeated";
  EXPECT_EQ(launch_and_finish(add), CL_SUCCESS);
  EXPECT_EQ(data.read(), std::vector(element_count, 111));
}

TEST_F(FailedLaunch, SharedMemoryThatItCouldReachIsInvalidUntilOverwritten) {
  void* const direct = clSVMAlloc(context(), 0, byte_count, 0);
  void* const indirect = clSVMAlloc(context(), 0, byte_count, 0);
  void* const unrelated = clSVMAlloc(context(), 0, byte_count, 0);
  check(clSetKernelArgSVMPointer(*increment, 0, direct));
  check(clSetKernelExecInfo(*increment, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof indirect, &indirect));
  fail_launch();
  int value = 0;
  for (void* pointer : {direct, indirect}) {
    EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, &value, pointer, 4, NO_EVENTS), CL_OUT_OF_RESOURCES);
    EXPECT_EQ(clEnqueueSVMMap(queue(), CL_TRUE, CL_MAP_READ, pointer, 4, NO_EVENTS), CL_OUT_OF_RESOURCES);
    EXPECT_EQ(read_range(new_buffer(byte_count, CL_MEM_USE_HOST_PTR, pointer)), CL_OUT_OF_RESOURCES);
    check(clEnqueueSVMMemcpy(queue(), CL_TRUE, pointer, unrelated, 4, NO_EVENTS));
    EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_TRUE, &value, pointer, 4, NO_EVENTS), CL_SUCCESS);
  }
  for (void* pointer : {direct, indirect, unrelated}) clSVMFree(context(), pointer);
}

TEST_F(FailedLaunch, NewAllocationAtTheAddressOfTheOutputIsValid) {
  constexpr size_t size = 1 << 20;  // Blocks of this size are reused.
  for (int round = 0; round < 20; ++round) {
    const Memory buffer = new_buffer(size);
    void* const shared = clSVMAlloc(context(), 0, size, 0);
    EXPECT_EQ(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, 4, static_cast<char*>(shared) + 4, NO_EVENTS),
              CL_SUCCESS);
    EXPECT_EQ(clEnqueueWriteBuffer(queue(), buffer, CL_TRUE, 0, 4, shared, NO_EVENTS), CL_SUCCESS);
    increment->set(0, buffer);
    check(clSetKernelExecInfo(*increment, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared));
    fail_launch();
    clSVMFree(context(), shared);
  }
}

}  // namespace
}  // namespace weft::test
