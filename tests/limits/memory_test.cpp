// Allocations that fail.
#include "allocations.h"
#include "caps.h"
#include "support/text.h"

namespace weft::test {
namespace {

TEST(OutOfMemory, BuffersAndImagesGiveErrorCodes) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD({"WEFT_SEPARATE_CPUS", ""});
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  context();
  {
    const Caps caps(16 << 20);
    EXPECT_EQ(refusal(clCreateBuffer, context(), 0, 256 << 20, nullptr), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT_EQ(refusal(clCreateImage2D, context(), 0, &format, 4096, 4096, 0, nullptr),
              CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT_EQ(clSVMAlloc(context(), 0, 256 << 20, 0), nullptr);
  }
  EXPECT_TRUE(still_works());
}

TEST(OutOfMemory, ForPrivateVariablesFailsTheLaunch) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD();
  const Kernel kernel(huge_private_array_source, "-w");
  const Buffer<int> values(2);
  kernel.set(0, values);
  ASSERT_TRUE(still_works());
  {
    const Caps caps(768 << 20);
    const cl_int enqueued = kernel.enqueue({{1}});
    EXPECT_EQ(enqueued == CL_SUCCESS ? clFinish(queue()) : enqueued, CL_OUT_OF_RESOURCES);
  }
  EXPECT_TRUE(still_works());
}

TEST(OutOfMemory, InTheCompilerFailsTheBuildAndNotTheProcess) {
  CONTINUE_IN_CHILD({"WEFT_CACHE_DIR", "off"});
  std::string source = "#define A0 1,\n";
  for (int i = 0; i < 23; ++i) source += concat("#define A", i + 1, " A", i, " A", i, '\n');
  source += "constant char table[] = {A23};";
  build(add_source);
  {
    const Caps caps(16 << 20);
    const BuildResult result = try_build(source);
    EXPECT_EQ(result.code, CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(result.log, testing::HasSubstr("the compiler failed"));
  }
  EXPECT_TRUE(still_works());
}

/// A short program from context to result, which allocates nothing itself. Returns the first error.
cl_int add_five(cl_device_id id, int& value) {
  cl_int code = CL_SUCCESS;
  const auto make = [&](auto function, auto... arguments) {
    return Owned(code == CL_SUCCESS ? function(arguments..., &code) : nullptr);
  };
  const auto call = [&](auto function, auto... arguments) {
    if (code == CL_SUCCESS) code = function(arguments...);
  };
  const char* source = add_source;
  const int five = 5;
  const size_t one = 1;
  const auto own = make(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
  const Queue on = make(clCreateCommandQueue, own.get(), id, 0);
  Memory buffer = make(clCreateBuffer, own.get(), CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  const auto program = make(clCreateProgramWithSource, own.get(), 1, &source, nullptr);
  call(clBuildProgram, program.get(), 0, nullptr, "", nullptr, nullptr);
  const auto kernel = make(clCreateKernel, program.get(), "add");
  call(clSetKernelArg, kernel.get(), 0, sizeof(cl_mem), static_cast<const void*>(buffer.address()));
  call(clSetKernelArg, kernel.get(), 1, sizeof five, &five);
  Event gate = make(clCreateUserEvent, own.get());
  Event done;
  const auto ignore = +[](cl_event, cl_int, void*) {};
  call(clSetEventCallback, gate.get(), CL_COMPLETE, ignore, nullptr);
  call(clEnqueueNDRangeKernel, on.get(), kernel.get(), 1, nullptr, &one, nullptr, 1, gate.address(), done.address());
  call(clEnqueueMarkerWithWaitList, on.get(), 1, gate.address(), nullptr);
  call(clSetEventCallback, done.get(), CL_RUNNING, ignore, nullptr);
  if (gate != nullptr) clSetUserEventStatus(gate, CL_COMPLETE);
  call(clEnqueueReadBuffer, on.get(), buffer.get(), CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
  if (on != nullptr) clFinish(on);
  return code;
}

TEST(OutOfMemory, AtAnyAllocationOfTheCallerGivesAnErrorCodeOrTheResult) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD();
  cl_device_id id = device();
  int refusals = 0;
  for (long nth = 0, unused = 0; unused == 0; ++nth) {
    int value = 1;
    calls_to_chosen = nth;
    const cl_int code = add_five(id, value);
    unused = std::exchange(calls_to_chosen, 0);
    refusals += code == CL_OUT_OF_HOST_MEMORY ? 1 : 0;
    EXPECT_THAT(code, testing::AnyOf(CL_SUCCESS, CL_OUT_OF_HOST_MEMORY)) << nth;
    EXPECT_EQ(value, code == CL_SUCCESS ? 6 : 1) << nth;
  }
  EXPECT_GT(refusals, 10);
}

}  // namespace
}  // namespace weft::test
