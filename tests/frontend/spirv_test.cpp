#include "frontend/programs.h"
#include "support/process.h"
#include "support/text.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A module with one kernel `k`, whose argument is %out. Its body stores %r0, %r1, ... there.
struct Assembly {
  std::string preamble, decorations, declarations, functions, body, interface;
  unsigned results = 1;

  std::string module() const {
    std::string text = "OpEntryPoint Kernel %k \"k\" " + interface + "\n" + decorations + R"(
        %void = OpTypeVoid
        %bool = OpTypeBool
        %char = OpTypeInt 8 0
        %int = OpTypeInt 32 0
        %long = OpTypeInt 64 0
        %float = OpTypeFloat 32
        %int2 = OpTypeVector %int 2
        %global_int = OpTypePointer CrossWorkgroup %int
        %kernel = OpTypeFunction %void %global_int
        %minus7 = OpConstant %int 0xfffffff9
    )";
    for (int i = 0; i < 10; ++i) text += concat("%c", i, " = OpConstant %int ", i, '\n');
    text += declarations + "\n" + functions +
            "\n%k = OpFunction %void None %kernel\n%out = OpFunctionParameter %global_int\n%entry = OpLabel\n" + body;
    for (unsigned i = 0; i < results; ++i) {
      text += concat("\n%at", i, " = OpPtrAccessChain %global_int %out %c", i, "\nOpStore %at", i, " %r", i);
    }
    return assemble(text + "\nOpReturn\nOpFunctionEnd\n", preamble);
  }

  std::vector<int> run() const { return results_of(built(from_spirv(module())), results); }
};

const Assembly specialised{
    .decorations = "OpDecorate %n SpecId 1\nOpDecorate %flag SpecId 2\nOpDecorate %wide SpecId 3",
    .declarations = R"(
    %n = OpSpecConstant %int 3
    %flag = OpSpecConstantFalse %bool
    %wide = OpSpecConstant %long 0x500000000
    %c32 = OpConstant %int 32
    %pair = OpSpecConstantComposite %int2 %c1 %n
    %second = OpSpecConstantOp %int CompositeExtract %pair 1
    %r0 = OpSpecConstantOp %int IMul %second %c2
    %r1 = OpSpecConstantOp %int Select %flag %c7 %c8
    %high = OpSpecConstantOp %long ShiftRightLogical %wide %c32
    %r2 = OpSpecConstantOp %int UConvert %high
    %array = OpTypeArray %int %r0
    %array_pointer = OpTypePointer CrossWorkgroup %array)",
    .body = R"(
    %arrays = OpBitcast %array_pointer %out
    %next = OpPtrAccessChain %global_int %arrays %c1 %c0
    %r3 = OpPtrDiff %int %next %out)",
    .results = 4};

const Assembly branching{.declarations = "%callee = OpTypeFunction %int %int",
                         .functions = R"(
    %classify = OpFunction %int None %callee
    %x = OpFunctionParameter %int
    %start = OpLabel
    %wide = OpUConvert %long %x
    OpSwitch %wide %other 1 %join 2 %join 0x100000003 %join
    %other = OpLabel
    OpBranch %join
    %join = OpLabel
    %class = OpPhi %int %c1 %start %c9 %other
    OpReturnValue %class
    OpFunctionEnd)",
                         .body = R"(
    OpBranch %loop
    %loop = OpLabel
    %i = OpPhi %int %c0 %entry %next %loop
    %sum = OpPhi %int %c0 %entry %r0 %loop
    %part = OpFunctionCall %int %classify %i
    %r0 = OpIAdd %int %sum %part
    %next = OpIAdd %int %i %c1
    %more = OpULessThan %bool %next %c4
    OpBranchConditional %more %loop %done
    %done = OpLabel)"};

TEST(SpirV, SpecialisationConstantsHaveDefaultsAndTakeValues) {
  EXPECT_THAT(specialised.run(), ElementsAre(6, 8, 5, 6));
  Program program = from_spirv(specialised.module());
  const cl_int n = 10;
  const cl_uchar flag = 1;
  const cl_long wide = cl_long{9} << 32;
  check(clSetProgramSpecializationConstant(program, 1, sizeof n, &n));
  check(clSetProgramSpecializationConstant(program, 2, sizeof flag, &flag));
  check(clSetProgramSpecializationConstant(program, 3, sizeof wide, &wide));
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 3, sizeof n, &n), CL_INVALID_VALUE);
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 4, sizeof n, &n), CL_INVALID_SPEC_ID);
  EXPECT_THAT(results_of(built(std::move(program)), 4), ElementsAre(20, 7, 9, 20));
}

TEST(SpirV, LoopsAndSwitchesWithSharedTargetsRun) { EXPECT_THAT(branching.run(), ElementsAre(9 + 1 + 1 + 9)); }

TEST(SpirV, RemaindersTakeTheSignThatEachInstructionNames) {
  const Assembly remainders{.body = R"(
      %r0 = OpSRem %int %minus7 %c3
      %r1 = OpSMod %int %minus7 %c3
      %r2 = OpSMod %int %c9 %minus7
      %x = OpConvertSToF %float %minus7
      %y = OpConvertSToF %float %c3
      %rem = OpFRem %float %x %y
      %mod = OpFMod %float %x %y
      %r3 = OpConvertFToS %int %rem
      %r4 = OpConvertFToS %int %mod)",
                            .results = 5};
  EXPECT_THAT(remainders.run(), ElementsAre(-1, 2, -5, -1, 2));
}

TEST(SpirV, VectorsOfBooleansReduce) {
  const Assembly votes{.declarations = "%bool2 = OpTypeVector %bool 2",
                       .body = R"(
      %a = OpCompositeConstruct %int2 %c1 %c5
      %b = OpVectorShuffle %int2 %a %a 1 2
      %less = OpSLessThan %bool2 %a %b
      %any = OpAny %bool %less
      %all = OpAll %bool %less
      %r0 = OpSelect %int %any %c1 %c0
      %r1 = OpSelect %int %all %c1 %c0)",
                       .results = 2};
  EXPECT_THAT(votes.run(), ElementsAre(1, 0));
}

TEST(SpirV, ConversionsRoundAndSaturateAsDecorated) {
  const Assembly conversions{
      .decorations =
          "OpDecorate %group FPRoundingMode RTP\n%group = OpDecorationGroup\nOpGroupDecorate %group %r0\n"
          "OpDecorate %small SaturatedConversion",
      .declarations = "%x = OpConstant %float 2.25\n%big = OpConstant %int 300",
      .body = R"(
      %r0 = OpConvertFToS %int %x
      %small = OpSConvert %char %big
      %r1 = OpSConvert %int %small
      %r2 = OpSatConvertSToU %int %minus7
      %r3 = OpSatConvertUToS %int %minus7)",
      .results = 4};
  EXPECT_THAT(conversions.run(), ElementsAre(3, 127, 0, INT32_MAX));
}

TEST(SpirV, ExtendedArithmeticAndBitInstructionsWork) {
  const Assembly bits{
      .preamble =
          "OpCapability BitInstructions\nOpCapability DotProduct\nOpCapability DotProductInput4x8BitPacked\n"
          "OpExtension \"SPV_KHR_bit_instructions\"\nOpExtension \"SPV_KHR_integer_dot_product\"",
      .declarations = "%two = OpTypeStruct %int %int\n%most = OpConstant %int 0x7fffffff",
      .body = R"(
      %sum = OpIAddCarry %two %minus7 %c9
      %r0 = OpCompositeExtract %int %sum 1
      %product = OpUMulExtended %two %minus7 %c4
      %r1 = OpCompositeExtract %int %product 1
      %r2 = OpBitFieldSExtract %int %c6 %c1 %c2
      %r3 = OpBitFieldInsert %int %c1 %c7 %c4 %c2
      %r4 = OpBitCount %int %minus7
      %r5 = OpSDot %int %minus7 %c2 PackedVectorFormat4x8Bit
      %r6 = OpUDot %int %minus7 %c2 PackedVectorFormat4x8Bit
      %r7 = OpSUDotAccSat %int %c2 %minus7 %most PackedVectorFormat4x8Bit
      %r8 = OpBitReverse %int %c2)",
      .results = 9};
  EXPECT_THAT(bits.run(), ElementsAre(1, 3, -1, 0x31, 30, -14, 498, INT32_MAX, 1 << 30));
}

TEST(SpirV, PackedStructuresAndInitialisedVariablesHaveTheirLayout) {
  const Assembly layout{.decorations = "OpDecorate %packed CPacked",
                        .declarations = R"(
      %packed = OpTypeStruct %char %int2
      %private_packed = OpTypePointer Function %packed
      %private_int2 = OpTypePointer Function %int2
      %tag = OpConstant %char 1
      %pair = OpConstantComposite %int2 %c4 %c5
      %initial = OpConstantComposite %packed %tag %pair)",
                        .body = R"(
      %a = OpVariable %private_packed Function %initial
      %b = OpVariable %private_packed Function
      OpCopyMemory %b %a
      %member = OpAccessChain %private_int2 %b %c1
      %value = OpLoad %int2 %member
      %r0 = OpVectorExtractDynamic %int %value %c1
      %r1 = OpSizeOf %int %b)",
                        .results = 2};
  EXPECT_THAT(layout.run(), ElementsAre(5, 9));
}

TEST(SpirV, CopiedRangesMayOverlap) {
  for (const int count : {5, 400}) {
    const Assembly shift{.declarations = concat("%bytes = OpConstant %long ", 4 * count),
                         .body = R"(
      %next = OpPtrAccessChain %global_int %out %c1
      OpCopyMemorySized %next %out %bytes Aligned 4)",
                         .results = 0};
    std::vector<int> values(count + 1);
    std::iota(values.begin(), values.end(), 0);
    const Buffer<int> data(values);
    Kernel(built(from_spirv(shift.module())), "k").run({.global = {1}}, data);
    std::shift_right(values.begin(), values.end(), 1);
    EXPECT_EQ(data.read(), values);
  }
}

TEST(SpirV, StructureIsAKernelArgumentByValue) {
  const Program program = built(from_spirv(assemble(R"(
      OpEntryPoint Kernel %k "k"
      OpExecutionMode %k LocalSize 1 1 1
      %void = OpTypeVoid
      %char = OpTypeInt 8 0
      %long = OpTypeInt 64 0
      %pair = OpTypeStruct %char %long
      %pointer = OpTypePointer CrossWorkgroup %long
      %kernel = OpTypeFunction %void %pair %pointer
      %k = OpFunction %void None %kernel
      %value = OpFunctionParameter %pair
      %out = OpFunctionParameter %pointer
      %entry = OpLabel
      %second = OpCompositeExtract %long %value 1
      OpStore %out %second
      OpReturn
      OpFunctionEnd)")));
  const Buffer<cl_long> out(1, 0);
  const Kernel kernel(program, "k");
  kernel.run({.global = {1}, .local = {1}}, cl_long2{{1, 77}}, out);
  EXPECT_THAT(out.read(), ElementsAre(77));
  EXPECT_EQ(kernel.enqueue({.global = {2}, .local = {2}}), CL_INVALID_WORK_GROUP_SIZE);
}

TEST(SpirV, LinksWithSourceAndReportsWhatIsMissing) {
  const Assembly importer{
      .decorations = "OpDecorate %twice LinkageAttributes \"twice\" Import",
      .declarations = "%callee = OpTypeFunction %int %int",
      .functions = "%twice = OpFunction %int None %callee\n%x = OpFunctionParameter %int\nOpFunctionEnd",
      .body = "%r0 = OpFunctionCall %int %twice %c4"};
  const Program object = compiled(from_spirv(importer.module()));
  EXPECT_EQ(result_of(linked({object, compiled(from_source("int twice(int x) { return 2 * x; }"))})), 8);
  EXPECT_THAT(try_link({object}).log, HasSubstr("'twice'"));
}

TEST(SpirV, EitherByteOrderIsRead) {
  std::string module = branching.module();
  for (auto word = module.begin(); word != module.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(result_of(built(from_spirv(module))), 20);
}

TEST(SpirV, InvalidModuleGetsTheValidatorsMessage) {
  std::string message;
  const auto note = [](const char* text, const void*, size_t, void* into) { *static_cast<std::string*>(into) = text; };
  cl_device_id target = device();
  const auto listening = create(clCreateContext, nullptr, 1, &target, +note, &message);
  const std::string module = Assembly{.body = "%r0 = OpFAdd %int %c1 %c2"}.module();
  cl_int code = CL_SUCCESS;
  EXPECT_EQ(clCreateProgramWithIL(listening, module.data(), module.size(), &code), nullptr);
  EXPECT_EQ(code, CL_INVALID_VALUE);
  EXPECT_THAT(message, HasSubstr("Expected floating scalar or vector type"));
  EXPECT_EQ(try_load_spirv("not SPIR-V").code, CL_INVALID_VALUE);
}

TEST(SpirV, InstructionThatTheDeviceLacksFailsTheBuildByName) {
  const Program program = from_spirv(
      Assembly{.preamble = "OpCapability NamedBarrier", .declarations = "%barrier = OpTypeNamedBarrier", .results = 0}
          .module());
  EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(program), HasSubstr("OpTypeNamedBarrier"));
}

TEST(SpirV, PrintfTakesAPointerToItsFormatsArray) {
  const Assembly printing{.declarations = R"(
      %format = OpTypeArray %char %c4
      %format_pointer = OpTypePointer UniformConstant %format
      %percent = OpConstant %char 37
      %d = OpConstant %char 100
      %bang = OpConstant %char 33
      %end = OpConstant %char 0
      %letters = OpConstantComposite %format %percent %d %bang %end
      %text = OpVariable %format_pointer UniformConstant %letters)",
                          .body = "%r0 = OpExtInst %int %std printf %text %minus7",
                          .interface = "%text"};
  if (in_child()) {
    EXPECT_THAT(printing.run(), ElementsAre(0));
    return;
  }
  const Outcome child = rerun();
  EXPECT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.output, HasSubstr("-7!"));
}

void expect_refused_or_built(const std::string& damaged) {
  const BuildResult loaded = try_load_spirv(damaged);
  if (loaded.code == CL_INVALID_VALUE) return;
  const cl_int code = build_code(loaded.program);
  EXPECT_TRUE(code == CL_SUCCESS || (code == CL_BUILD_PROGRAM_FAILURE && !log_of(loaded.program).empty()));
}

TEST(Fuzz, DamagedSpirVConstantsAreRefusedOrBuild) { fuzz(specialised.module(), 500, expect_refused_or_built); }
TEST(Fuzz, DamagedSpirVBranchesAreRefusedOrBuild) { fuzz(branching.module(), 500, expect_refused_or_built); }

TEST(Fuzz, DamagedSpirVFromClangIsRefusedOrBuilds) {
  const std::string varied = spirv_from_clang(R"(
      typedef struct { char c; float4 v; } Item;
      constant Item items[2] = {{1, (float4)2}};
      kernel void k(global float4* out, read_only image2d_t image, sampler_t sampler, local int* tile, Item item) {
        const int id = get_global_id(0);
        *out = fmax(read_imagef(image, sampler, (int2)id).wzyx, items[id].v) + item.v + vload4(1, (global float*)out);
        atomic_add(tile, convert_int_sat(out->x));
        barrier(CLK_LOCAL_MEM_FENCE);
        out[1].y = work_group_reduce_add(*tile);
      })",
                                              "-O1");
  fuzz(varied, 500, expect_refused_or_built);
}

}  // namespace
}  // namespace weft::test
