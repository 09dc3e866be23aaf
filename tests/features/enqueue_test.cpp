#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/opencl.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

class DeviceEnqueue : public testing::Test {
 protected:
  void SetUp() override {
    if (device_info<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) == 0)
      GTEST_SKIP() << "the device has no queues of its own";
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        0};
    queue_ = create(clCreateCommandQueueWithProperties, context(), device(), properties);
  }

  static Kernel kernel(const std::string& source, const std::string& options = "") {
    return Kernel("#define NOW get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT\n" + source, "-cl-std=CL2.0 " + options);
  }

  /// The status that a launch of one work-item ends with.
  static cl_int status_of(const Kernel& parent) {
    const Owned own_queue = create(clCreateCommandQueueWithProperties, context(), device(), nullptr);
    const size_t one = 1;
    Owned<cl_event> event;
    check(clEnqueueNDRangeKernel(own_queue, parent, 1, nullptr, &one, nullptr, 0, nullptr, event.address()));
    clWaitForEvents(1, event.address());
    return info<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

  Owned<cl_command_queue> queue_;
};

TEST_F(DeviceEnqueue, BlocksKeepWhatEachWorkItemCaptured) {
  const Buffer<int> out(6);
  kernel(R"(kernel void k(global int* out, queue_t queue) {
    const int16 base = 100 * get_global_id(0);
    const size_t first = 2 * get_global_id(0);
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(first, 2, 1), ^{
      out[get_global_id(0)] = base.sf + get_group_id(0);
    });
  })")
      .run({.global = {3}}, out, queue_);
  EXPECT_THAT(out.read(), ElementsAre(0, 1, 100, 101, 200, 201));
}

TEST_F(DeviceEnqueue, ParentCompletesAfterAllItsDescendants) {
  const Buffer<int> count{0};
  kernel(R"(void split(global int* count, int depth) {
    atomic_inc(count);
    if (depth > 0) enqueue_kernel(NOW, ndrange_1D(2), ^{ split(count, depth - 1); });
  }
  kernel void k(global int* count) { split(count, 8); })")
      .run({.global = {1}}, count);
  EXPECT_EQ(count.read()[0], 511);
}

TEST_F(DeviceEnqueue, BlocksGetLocalMemoryAndBarriers) {
  const Buffer<int> out(4);
  kernel(R"(kernel void k(global int* out) {
    enqueue_kernel(NOW, ndrange_1D(4, 4), ^(local void* a, local void* b) {
      const int id = get_local_id(0);
      ((local int*)a)[id] = id;
      ((local int*)b)[id] = 10 * id;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] = ((local int*)a)[3 - id] + ((local int*)b)[id ^ 1];
    }, 16u, 16u);
  })")
      .run({.global = {1}}, out);
  EXPECT_THAT(out.read(), ElementsAre(13, 2, 31, 20));
}

TEST_F(DeviceEnqueue, EventsOrderBlocksAndCoverTheirChildren) {
  const Buffer<int> digits{0};
  const Buffer<cl_ulong> times(2);
  kernel(R"(kernel void k(global int* digits, global ulong* times) {
    clk_event_t gate = create_user_event(), second, marker;
    enqueue_kernel(NOW, ndrange_1D(1), 1, &gate, &second, ^{
      *digits = *digits * 10 + 2;
      enqueue_kernel(NOW, ndrange_1D(1), ^{ *digits = *digits * 10 + 3; });
    });
    capture_event_profiling_info(second, CLK_PROFILING_COMMAND_EXEC_TIME, times);
    enqueue_marker(get_default_queue(), 1, &second, &marker);
    enqueue_kernel(NOW, ndrange_1D(1), 1, &marker, NULL, ^{ *digits = *digits * 10 + 4; });
    enqueue_kernel(NOW, ndrange_1D(1), ^{
      *digits = 1;
      set_user_event_status(gate, CL_COMPLETE);
      release_event(gate);
    });
    release_event(second);
    release_event(marker);
  })")
      .run({.global = {1}}, digits, times);
  EXPECT_EQ(digits.read()[0], 1234);
  EXPECT_GT(times.read()[1], times.read()[0]);
}

TEST_F(DeviceEnqueue, BadRequestsSayWhyOnlyUnderDebug) {
  const std::string source = R"(kernel void k(global int* out) {
    clk_event_t none = CLK_NULL_EVENT;
    queue_t nowhere = CLK_NULL_QUEUE;
    void (^nothing)(void) = ^{};
    out[0] = enqueue_kernel(nowhere, 0, ndrange_1D(1), nothing);
    out[1] = enqueue_kernel(NOW, ndrange_1D(1 << 20, get_kernel_work_group_size(nothing) + 1), nothing);
    out[2] = enqueue_kernel(NOW, ndrange_1D(1), 1, &none, NULL, nothing);
    out[3] = enqueue_kernel(NOW, ndrange_1D(1), ^(local void* p){}, 0u);
    out[4] = is_valid_event(none);
  })";
  const Buffer<int> out(5);
  kernel(source).run({.global = {1}}, out);
  EXPECT_THAT(out.read(), ElementsAre(-101, -101, -101, -101, 0));
  kernel(source, "-g").run({.global = {1}}, out);
  EXPECT_THAT(out.read(), ElementsAre(-102, -160, -57, -51, 0));
}

TEST_F(DeviceEnqueue, EventThatFailsOrIsNeverSetFailsTheParent) {
  const Kernel parent = kernel(R"(kernel void k(global int* ran, int status) {
    clk_event_t gate = create_user_event();
    enqueue_kernel(NOW, ndrange_1D(1), 1, &gate, NULL, ^{ *ran = 1; });
    if (status != 0) set_user_event_status(gate, status);
  })");
  alignas(128) int host_value = 0;
  const Owned<cl_mem> ran = create(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR, sizeof host_value, &host_value);
  parent.set(0, ran);
  parent.set(1, -77);
  EXPECT_EQ(status_of(parent), -77);
  EXPECT_EQ(host_value, 0);
  int value = 0;  // The failure has invalidated the buffer, so it is overwritten before the next launch.
  check(clEnqueueWriteBuffer(queue(), ran, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
  parent.set(1, 0);
  EXPECT_LT(status_of(parent), 0);
  EXPECT_LT(clEnqueueReadBuffer(queue(), ran, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr), 0);
  EXPECT_EQ(host_value, 0);
}

TEST_F(DeviceEnqueue, BlocksPrintAndUseImagesAndProgramVariables) {
  const cl_image_format format{CL_RG, CL_SIGNED_INT16};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 2};
  cl_short pixels[] = {1, 2, 3, -4};
  const Owned image = create(clCreateImage, context(), CL_MEM_COPY_HOST_PTR, &format, &shape, pixels);
  const Kernel parent = kernel(R"(int note = 5;
  kernel void k(read_only image1d_t image) {
    ++note;
    enqueue_kernel(NOW, ndrange_1D(1), ^{ printf("%d %v4hld", note, read_imagei(image, 1)); });
  })");
  testing::internal::CaptureStdout();
  parent.run({.global = {1}}, image);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "6 3,-4,0,1");
}

}  // namespace
}  // namespace weft::test
