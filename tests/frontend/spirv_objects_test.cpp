#include "frontend/programs.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

/// A program whose kernel `k` has the given types of parameters after %out.
Program program_of(const std::string& capabilities, const std::string& declarations, const std::string& parameters,
                   const std::string& functions) {
  return built(from_spirv(assemble(R"(
      OpEntryPoint Kernel %k "k"
      %void = OpTypeVoid
      %char = OpTypeInt 8 0
      %int = OpTypeInt 32 0
      %long = OpTypeInt 64 0
      %global_int = OpTypePointer CrossWorkgroup %int
      %generic_int = OpTypePointer Generic %int
      %c0 = OpConstant %int 0
      %c1 = OpConstant %int 1
      %c4 = OpConstant %int 4
      %c8 = OpConstant %int 8
      )" + declarations + "\n%kernel = OpTypeFunction %void %global_int " +
                                       parameters + functions,
                                   capabilities)));
}

TEST(SpirV, ImagesAreSampledAndQueried) {
  const Program program = program_of("OpCapability ImageBasic\nOpCapability LiteralSampler", R"(
      %float = OpTypeFloat 32
      %int2 = OpTypeVector %int 2
      %int4 = OpTypeVector %int 4
      %global_int4 = OpTypePointer CrossWorkgroup %int4
      %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
      %sampled = OpTypeSampledImage %image
      %sampler = OpTypeSampler
      %edge = OpConstantSampler %sampler ClampToEdge 0 Nearest
      %level = OpConstant %float 0
      %outside = OpConstantComposite %int2 %c8 %c0)",
                                     "%image", R"(
      %k = OpFunction %void None %kernel
      %out = OpFunctionParameter %global_int
      %picture = OpFunctionParameter %image
      %entry = OpLabel
      %both = OpSampledImage %sampled %picture %edge
      %texel = OpImageSampleExplicitLod %int4 %both %outside Lod %level
      %red = OpCompositeExtract %int %texel 0
      %size = OpImageQuerySizeLod %int2 %picture %c0
      %order = OpImageQueryOrder %int %picture
      %all = OpCompositeConstruct %int4 %red %size %order
      %wide = OpBitcast %global_int4 %out
      OpStore %wide %all
      OpReturn
      OpFunctionEnd)");
  std::array<cl_char, 8> pixels{1, 2, 3, 4, -5, 6, 7, 8};
  const cl_image_format format{CL_RGBA, CL_SIGNED_INT8};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
  const auto image = create(clCreateImage, context(), CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data());
  const Buffer<int> out(4, 0);
  Kernel(program, "k").run({.global = {1}}, out, image);
  EXPECT_THAT(out.read(), ElementsAre(-5, 2, 1, 5));  // SPIR-V numbers RGBA 5.
}

TEST(SpirV, PipesCarryPackets) {
  if (device_info<cl_bool>(CL_DEVICE_PIPE_SUPPORT) == CL_FALSE) GTEST_SKIP();
  const auto program_for = [](const std::string& access, const std::string& instruction) {
    return program_of("OpCapability Pipes", "%pipe = OpTypePipe " + access, "%pipe", R"(
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %global_int
        %channel = OpFunctionParameter %pipe
        %entry = OpLabel
        %packet = OpPtrCastToGeneric %generic_int %out
        %status = )" + instruction + R"( %int %channel %packet %c4 %c4
        OpReturn
        OpFunctionEnd)");
  };
  const auto pipe = create(clCreatePipe, context(), 0, 4, 2, nullptr);
  const Buffer<int> in{55};
  const Buffer<int> out{0};
  Kernel(program_for("WriteOnly", "OpWritePipe"), "k").run({.global = {1}}, in, pipe);
  Kernel(program_for("ReadOnly", "OpReadPipe"), "k").run({.global = {1}}, out, pipe);
  EXPECT_THAT(out.read(), ElementsAre(55));
}

TEST(SpirV, EnqueuedFunctionGetsItsParameterAndItsRange) {
  if (device_info<cl_bitfield>(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES) == 0) GTEST_SKIP();
  const Program program = program_of("OpCapability DeviceEnqueue\nOpCapability SubgroupDispatch", R"(
      %c3 = OpConstant %int 3
      %zero = OpConstant %long 0
      %six = OpConstant %long 6
      %sizes = OpTypeArray %long %c3
      %range = OpTypeStruct %int %sizes %sizes %sizes
      %queue = OpTypeQueue
      %event = OpTypeDeviceEvent
      %events = OpTypePointer Generic %event
      %none = OpConstantNull %events
      %bytes = OpTypePointer Generic %char
      %private_capture = OpTypePointer Function %global_int
      %generic_capture = OpTypePointer Generic %global_int
      %invoke = OpTypeFunction %void %bytes)",
                                     "", R"(
      %count = OpFunction %void None %invoke
      %parameter = OpFunctionParameter %bytes
      %start = OpLabel
      %captured = OpBitcast %generic_capture %parameter
      %counter = OpLoad %global_int %captured
      %before = OpAtomicIIncrement %int %counter %c1 %c0
      OpReturn
      OpFunctionEnd
      %k = OpFunction %void None %kernel
      %out = OpFunctionParameter %global_int
      %entry = OpLabel
      %capture = OpVariable %private_capture Function
      OpStore %capture %out
      %generic = OpPtrCastToGeneric %generic_capture %capture
      %argument = OpBitcast %bytes %generic
      %default = OpGetDefaultQueue %queue
      %items = OpBuildNDRange %range %six %zero %zero
      %status = OpEnqueueKernel %int %default %c0 %items %c0 %none %none %count %argument %c8 %c8
      %most = OpGetKernelMaxNumSubgroups %int %count %argument %c8 %c8
      %local = OpGetKernelLocalSizeForSubgroupCount %int %most %count %argument %c8 %c8
      %limit = OpGetKernelWorkGroupSize %int %count %argument %c8 %c8
      %second = OpPtrAccessChain %global_int %out %c1
      %ratio = OpUDiv %int %local %limit
      OpStore %second %ratio
      OpReturn
      OpFunctionEnd)");
  const std::array<cl_queue_properties, 3> properties{
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
  const auto device_queue = create(clCreateCommandQueueWithProperties, context(), device(), properties.data());
  EXPECT_THAT(results_of(program, 2), ElementsAre(6, 1));
}

}  // namespace
}  // namespace weft::test
