// The host's side of programs and kernels.
#include "calls.h"

namespace weft::test {
namespace {

Owned<cl_program> from_source(const char* source) {
  return create(clCreateProgramWithSource, context(), 1, &source, nullptr);
}

Owned<cl_program> compiled(const char* source) {
  Owned<cl_program> program = from_source(source);
  check(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  return program;
}

TEST(Program, CannotBeRebuiltWhileItHasKernels) {
  const Owned<cl_program> program = build(add_source);
  const Buffer<int> value{1};
  const Event gate = new_gate();
  {
    const Kernel add(program, "add");
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_INVALID_OPERATION);
    add.set(0, value);
    add.set(1, 2);
    hold_back(queue(), gate);
    check(add.enqueue({{1}}));
  }
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-Dadd=other", nullptr, nullptr), CL_SUCCESS);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(value.read(), std::vector{3});
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES), "other");
}

TEST(Program, FailedBuildCallsBackAndCanBeTriedAgain) {
  const Owned<cl_program> program = from_source("kernel void k(global int* a) { *a = VALUE; }");
  int calls = 0;
  const auto count = [](cl_program, void* counter) { ++*static_cast<int*>(counter); };
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", count, &calls), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, program.get(), device(), CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_ERROR);
  EXPECT_EQ(refusal(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-no-such-option", nullptr, nullptr), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-DVALUE=1", nullptr, nullptr), CL_SUCCESS);
  EXPECT_EQ(refusal(clCreateKernel, program, "absent"), CL_INVALID_KERNEL_NAME);
}

TEST(Program, FailedLinkStillGivesALog) {
  Owned<cl_program> caller = compiled("int absent(void); kernel void k(global int* a) { *a = absent(); }");
  cl_int code = CL_SUCCESS;
  const Owned<cl_program> linked(
      clLinkProgram(context(), 0, nullptr, "", 1, caller.address(), nullptr, nullptr, &code));
  EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
  EXPECT_THAT(info<std::string>(clGetProgramBuildInfo, linked.get(), device(), CL_PROGRAM_BUILD_LOG),
              testing::HasSubstr("absent"));
  const Owned<cl_program> unbuilt = from_source("");
  const cl_program mixed[] = {caller, unbuilt};
  EXPECT_EQ(refusal(clLinkProgram, context(), 0, nullptr, "", 2, mixed, nullptr, nullptr), CL_INVALID_OPERATION);
}

TEST(Program, EachHasItsOwnVariablesWhichLastFromLaunchToLaunch) {
  const char* source = "global int next = 40; kernel void take(global int* a) { *a = next++; }";
  const Owned<cl_program> first = build(source, "-cl-std=CL2.0");
  const Buffer<int> value{0};
  Kernel(first, "take").run({{1}}, value);
  Kernel(first, "take").run({{1}}, value);
  EXPECT_EQ(value.read(), std::vector{41});
  Kernel(source, "-cl-std=CL2.0").run({{1}}, value);
  EXPECT_EQ(value.read(), std::vector{40});
}

TEST(Arguments, AreThoseOfTheMomentOfEnqueueing) {
  const Kernel add(add_source);
  const Buffer<int> first{0};
  const Buffer<int> second{0};
  const Event gate = new_gate();
  hold_back(queue(), gate);
  for (int i = 1; i <= 4; ++i) {
    add.set(0, i % 2 == 0 ? first : second);
    add.set(1, i);
    check(add.enqueue({{1}}));
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(first.read(), std::vector{6});
  EXPECT_EQ(second.read(), std::vector{4});
}

TEST(Arguments, OfACloneStartEqualAndThenGoTheirOwnWay) {
  const Kernel add(add_source);
  const Buffer<int> value{0};
  add.set(0, value);
  add.set(1, 1);
  const auto clone = create(clCloneKernel, add);
  add.set(1, 100);
  check(clEnqueueTask(queue(), clone, NO_EVENTS));
  EXPECT_EQ(value.read(), std::vector{1});
}

TEST(Arguments, ReleasedBufferIsAnErrorEvenWhenAnotherTakesItsPlace) {
  const Kernel add(add_source);
  add.set(0, new_buffer(4));
  add.set(1, 1);
  const Memory successor = new_buffer(4);
  EXPECT_EQ(add.enqueue({{1}}), CL_INVALID_KERNEL_ARGS);
}

TEST(Arguments, HundredsOfThemAllArrive) {
  std::string parameters;
  std::string sum;
  for (int i = 1; i <= 200; ++i) {
    parameters += ", long a" + std::to_string(i);
    sum += " + a" + std::to_string(i);
  }
  const Kernel total("kernel void total(global long* out" + parameters + ") { *out = 0" + sum + "; }");
  for (cl_long i = 1; i <= 200; ++i) total.set(i, i);
  const Buffer<cl_long> out{0};
  total.run({{1}}, out);
  EXPECT_EQ(out.read()[0], 200 * 201 / 2);
}

TEST(Arguments, WrongOnesAreRefused) {
  const Kernel kernel("kernel void k(global int* a, int b, local int* c, read_only image2d_t d, sampler_t e) {}");
  Memory buffer = new_buffer(4);
  const cl_long wide = 0;
  EXPECT_EQ(kernel.enqueue({{1}}), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(clSetKernelArg(kernel, 5, 4, &wide), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 4, buffer.address()), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), nullptr), CL_SUCCESS);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, sizeof wide, &wide), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 0, nullptr), CL_SUCCESS);
  EXPECT_EQ(clSetKernelArg(kernel, 3, sizeof(cl_mem), buffer.address()), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 4, sizeof(cl_mem), buffer.address()), CL_INVALID_SAMPLER);
}

TEST(Range, WrongOnesAreRefusedAndAnEmptyOneDoesNothing) {
  const Kernel add(add_source, "-cl-std=CL1.2");
  const Buffer<int> values(8);
  add.set(0, values);
  add.set(1, 1);
  const auto most = device_info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  EXPECT_EQ(add.enqueue({{1, 1, 1, 1}}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(add.enqueue({{8}, {3}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(add.enqueue({{8}, {0}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(add.enqueue({{2 * most}, {2 * most}}), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(add.enqueue({{most, 2}, {most, 2}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(add.enqueue({{8}, {}, {SIZE_MAX}}), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(add.enqueue({{size_t{1} << 32, size_t{1} << 32}}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(add.enqueue({{8, 0}}), CL_SUCCESS);
  EXPECT_EQ(values.read(), std::vector(8, 0));
}

TEST(Range, TooMuchLocalMemoryIsRefused) {
  const Kernel kernel("kernel void k(local int* a, local int* b) {}");
  for (const size_t size : {device_info<size_t>(CL_DEVICE_LOCAL_MEM_SIZE), SIZE_MAX}) {
    kernel.set(0, Local{size});
    kernel.set(1, Local{size});
    EXPECT_EQ(kernel.enqueue({{1}}), CL_OUT_OF_RESOURCES);
  }
}

TEST(Range, SuggestedLocalSizeIsTheOneThatALaunchGets) {
  const Kernel sizes(
      "kernel void sizes(global ulong* out) { out[0] = get_local_size(0); out[1] = get_local_size(1); }");
  const Buffer<size_t> seen(2);
  const std::vector<size_t> global{360, 14};
  sizes.run({global}, seen);
  std::vector<size_t> suggested(2);
  check(EXTENSION(clGetKernelSuggestedLocalWorkSize)(queue(), sizes, 2, nullptr, global.data(), suggested.data()));
  EXPECT_EQ(seen.read(), suggested);
}

TEST(SubGroupQuery, AgreesWithTheKernelWhenTheLastSubGroupIsShort) {
  const Kernel count(
      "kernel void count(global ulong* out) { out[0] = get_num_sub_groups(); out[1] = get_max_sub_group_size(); }",
      "-cl-std=CL3.0");
  const Buffer<size_t> seen(2);
  for (const size_t local : {3, 21, 70}) {
    count.run({{local}, {local}}, seen);
    const auto ask = [&](cl_uint name) {
      return info<size_t>(clGetKernelSubGroupInfo, count.get(), device(), name, sizeof local, &local);
    };
    EXPECT_EQ(seen.read(),
              (std::vector{ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)}));
  }
}

TEST(NativeKernel, GetsACopyOfItsBlockWithBuffersAsPointers) {
  if ((device_info<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL) == 0) GTEST_SKIP();
  struct Block {
    int amount;
    int* target;
  } block{5, nullptr};
  Buffer<int> value{1};
  const void* place = &block.target;
  const auto add = [](void* copy) { *static_cast<Block*>(copy)->target += static_cast<Block*>(copy)->amount; };
  check(clEnqueueNativeKernel(queue(), add, &block, sizeof block, 1, value.address(), &place, NO_EVENTS));
  block.amount = 0;
  EXPECT_EQ(value.read(), std::vector{6});
}

}  // namespace
}  // namespace weft::test
