// A launch that fails for lack of memory.
#include "caps.h"
#include "support/session.h"

namespace weft::test {
namespace {

void expect_invalid_output_until_repeated() {
  select_device(0);
  const Kernel kernel(huge_private_array_source, "-w");
  const Buffer<int> values(2);
  kernel.set(0, values);
  ASSERT_TRUE(still_works());
  {
    const Caps caps(768 << 20);
    const cl_int enqueued = kernel.enqueue({{1}});
    EXPECT_LT(enqueued == CL_SUCCESS ? clFinish(queue()) : enqueued, 0);
  }
  EXPECT_THROW(values.read(), std::runtime_error);
  EXPECT_THROW(read_bytes(values, new_queue()), std::runtime_error);
  check(kernel.enqueue({{1}}));
  EXPECT_EQ(values.read(), (std::vector{1, 0}));
}

TEST(OutOfMemory, LeavesTheOutputInvalidUntilTheLaunchIsRepeated) {
  CONTINUE_IN_CHILD({"WEFT_DEVICE", "cpu"});
  expect_invalid_output_until_repeated();
}

TEST(OutOfMemory, OnATeamLeavesTheOutputInvalidUntilTheLaunchIsRepeated) {
  CONTINUE_IN_CHILD({"WEFT_SEPARATE_CPUS", "2"}, {"WEFT_DEVICE", "team"}, {"CUDA_VISIBLE_DEVICES", ""});
  expect_invalid_output_until_repeated();
}

}  // namespace
}  // namespace weft::test
