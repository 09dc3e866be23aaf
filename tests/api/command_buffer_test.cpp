#include "calls.h"

namespace weft::test {
namespace {

#define NO_SYNC_POINTS 0, nullptr, nullptr, nullptr

class CommandBuffer : public testing::Test {
 protected:
  void SetUp() override {
    cl_command_queue on = queue();
    const cl_properties list[] = {CL_COMMAND_BUFFER_FLAGS_KHR,
                                  CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, 0};
    commands = EXTENSION(clCreateCommandBufferKHR)(1, &on, list, nullptr);
  }
  void TearDown() override { check(EXTENSION(clReleaseCommandBufferKHR)(commands)); }

  cl_mutable_command_khr record_launch(size_t size, const cl_properties* properties = nullptr) const {
    cl_mutable_command_khr launch = nullptr;
    check(REVISED(clCommandNDRangeKernelKHR)(commands, nullptr, properties, add, 1, nullptr, &size, nullptr, 0, nullptr,
                                             nullptr, &launch));
    return launch;
  }
  cl_int finalise() const { return EXTENSION(clFinalizeCommandBufferKHR)(commands); }
  cl_int replay() const { return EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, NO_EVENTS); }

  cl_int update(const std::vector<khr::MutableDispatchConfig>& configs) const {
    const std::vector<cl_uint> types(configs.size(), khr::mutable_dispatch_config_type);
    std::vector<const void*> pointers;
    for (const auto& config : configs) pointers.push_back(&config);
    return REVISED(clUpdateMutableCommandsKHR)(commands, configs.size(), types.data(), pointers.data());
  }

  cl_command_buffer_khr commands = nullptr;
  const Kernel add{add_source};
  const Buffer<int> values{0, 0, 0};
};

TEST_F(CommandBuffer, ReplaysWhatWasRecordedAndKeepsItsObjectsAlive) {
  {
    const Memory scratch = new_buffer(sizeof(int));
    const int seven = 7;
    cl_sync_point_khr filled = 0;
    check(REVISED(clCommandFillBufferKHR)(commands, nullptr, nullptr, scratch, &seven, 4, 0, 4, 0, nullptr, &filled,
                                          nullptr));
    check(REVISED(clCommandCopyBufferKHR)(commands, nullptr, nullptr, scratch, values, 0, 8, 4, 1, &filled, nullptr,
                                          nullptr));
  }
  add.set(0, values);
  add.set(1, 1);
  record_launch(3);
  add.set(1, 100);
  check(finalise());
  EXPECT_EQ(values.read(), (std::vector{0, 0, 0}));
  for (int i = 0; i < 3; ++i) check(replay());
  EXPECT_EQ(values.read(), (std::vector{3, 3, 8}));
}

TEST_F(CommandBuffer, CallsOutOfTurnAreRefused) {
  const auto barrier = REVISED(clCommandBarrierWithWaitListKHR);
  const cl_sync_point_khr unknown = 5;
  EXPECT_EQ(barrier(commands, nullptr, nullptr, 1, &unknown, nullptr, nullptr), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  EXPECT_EQ(barrier(commands, queue(), nullptr, NO_SYNC_POINTS), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(replay(), CL_INVALID_OPERATION);
  check(finalise());
  EXPECT_EQ(finalise(), CL_INVALID_OPERATION);
  EXPECT_EQ(barrier(commands, nullptr, nullptr, NO_SYNC_POINTS), CL_INVALID_OPERATION);
}

TEST_F(CommandBuffer, UpdateLeavesEnqueuedReplaysAsTheyWere) {
  add.set(0, values);
  add.set(1, 1);
  cl_mutable_command_khr launch = record_launch(3);
  check(finalise());
  const Event gate = new_gate();
  hold_back(queue(), gate);
  check(replay());
  const int ten = 10;
  const size_t one = 1;
  const cl_mutable_dispatch_arg_khr amount{1, sizeof ten, &ten};
  check(update({{.command = launch, .num_args = 1, .arg_list = &amount},
                {.command = launch, .global_work_offset = &one, .global_work_size = &one}}));
  check(replay());
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(values.read(), (std::vector{1, 11, 1}));
}

TEST_F(CommandBuffer, RefusedUpdateChangesNothing) {
  add.set(0, values);
  add.set(1, 1);
  const cl_properties only_size[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, 0};
  cl_mutable_command_khr launch = record_launch(3, only_size);
  check(finalise());
  const size_t one = 1;
  EXPECT_EQ(update({{.command = launch, .global_work_size = &one}, {.command = launch, .global_work_offset = &one}}),
            CL_INVALID_OPERATION);
  check(replay());
  EXPECT_EQ(values.read(), (std::vector{1, 1, 1}));
}

TEST_F(CommandBuffer, ArgumentMayComeAfterRecording) {
  add.set(0, values);
  cl_mutable_command_khr launch = record_launch(2);
  check(finalise());
  EXPECT_EQ(replay(), CL_INVALID_OPERATION);
  const int four = 4;
  const cl_mutable_dispatch_arg_khr amount{1, sizeof four, &four};
  check(update({{.command = launch, .num_args = 1, .arg_list = &amount}}));
  check(replay());
  EXPECT_EQ(values.read(), (std::vector{4, 4, 0}));
}

}  // namespace
}  // namespace weft::test
