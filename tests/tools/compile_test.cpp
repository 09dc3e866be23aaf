#include "tools/tool.h"

namespace weft::test {
namespace {

using testing::ContainsRegex;

class Compile : public testing::Test {
 protected:
  Compile() { write_file(file_.beside("offset.h"), "#define OFFSET 5\n"); }

  Outcome compile(Words arguments) const {
    arguments.insert(arguments.begin(), {"compile", "-D", "FACTOR=(1 + 2)", file_.path, "-cl-std=CL2.0"});
    return run_weft(arguments);
  }

  std::string compiled(const std::string& form) const {
    const Outcome outcome = compile({"--emit", form, "-o", file_.beside("out")});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return read_file(file_.beside("out"));
  }

  static void expect_scales(cl_program program) {
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    const Buffer<float> data{1, 2, 3};
    Kernel(program, "scale").run({.global = {3}}, data);
    EXPECT_EQ(data.read(), (std::vector<float>{8, 11, 14}));
  }

  const ScratchFile file_{"two.cl", R"(#include "offset.h"
      kernel void scale(global float* a) { a[get_global_linear_id()] = a[get_global_id(0)] * FACTOR + OFFSET; }
      constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_FALSE;
      kernel void wave(read_only image2d_t in, global float* out) {
        local float first;
        if (get_local_id(0) == 0) first = read_imagef(in, nearest, (int2)(get_group_id(0), 0)).x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = sin(first);
      })"};
};

TEST_F(Compile, BinaryLoadsAndRuns) {
  const std::string binary = compiled("binary");
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_device_id target = device();
  expect_scales(create(clCreateProgramWithBinary, context(), 1, &target, &size, &bytes, nullptr));
}

TEST_F(Compile, SpirvIsValidAndRuns) {
  const std::string module = compiled("spirv");
  EXPECT_EQ(run_process({"spirv-val", file_.beside("out")}).status, 0);
  expect_scales(create(clCreateProgramWithIL, context(), module.data(), module.size()));
  EXPECT_THAT(run_weft({"compile", file_.beside("out"), "--emit", "llvm"}).output, HasSubstr("@wave("));
}

TEST_F(Compile, LlvmIsTakenByClang) {
  EXPECT_THAT(compiled("llvm"), ContainsRegex("spir_kernel void @scale"));
  EXPECT_EQ(run_process({"clang-22", "--target=spir64", "-emit-llvm", "-c", "-x", "ir", file_.beside("out"), "-o",
                         file_.beside("bc")})
                .status,
            0);
}

TEST_F(Compile, AssemblyIsForTheNamedProcessor) {
  for (const auto& [name, triple, instruction] : {std::tuple{"x86-64", "x86_64-linux-gnu", "mulps"},
                                                  {"haswell", "x86_64-linux-gnu", "vfmadd.*ymm"},
                                                  {"skylake-avx512", "x86_64-linux-gnu", "vfmadd.*zmm"},
                                                  {"neoverse-n1", "aarch64-linux-gnu", "fmla.*4s"}}) {
    const Outcome outcome = compile({"--emit", "asm", "--arch", name});
    EXPECT_THAT(outcome.output, ContainsRegex(instruction)) << name << outcome.errors;
    EXPECT_THAT(outcome.output, testing::AllOf(HasSubstr("\nscale:"), HasSubstr("\nwave:")));
    write_file(file_.beside("out.s"), outcome.output);
    EXPECT_EQ(
        run_process({"clang-22", "-target", triple, "-c", file_.beside("out.s"), "-o", file_.beside("out.o")}).status,
        0);
  }
}

TEST_F(Compile, PtxHasNoPairedShortArithmeticForTheAssemblerToGetWrong) {
  const ScratchFile file{"short.cl", "kernel void k(global ushort4* a) { *a = max(*a + a[1], a[2]); }"};
  EXPECT_THAT(run_weft({"compile", file.path, "--emit", "ptx"}).output,
              testing::AllOf(HasSubstr("max.u16"), Not(HasSubstr("16x2"))));
}

TEST_F(Compile, PtxIsForTheNamedArchitecture) {
  EXPECT_THAT(compile({"--emit", "ptx", "--arch", "sm_80"}).output,
              testing::AllOf(HasSubstr(".target sm_80"), HasSubstr(".entry scale("), HasSubstr(".entry wave("),
                             HasSubstr("fma.rn.f32")));
  EXPECT_THAT(compile({"--emit", "ptx", "--kernel", "wave"}).output,
              testing::AllOf(HasSubstr(".target sm_90"), Not(HasSubstr("scale"))));
}

TEST_F(Compile, RefusesWhatItCannotDo) {
  for (const auto& [arguments, message] :
       std::map<Words, std::string>{{{"--emit", "asm", "--arch", "abacus"}, "no processor is called 'abacus'"},
                                    {{"--emit", "ptx", "--arch", "gfx90a"}, "not an architecture such as sm_90"},
                                    {{"--emit", "ptx", "--kernel", "blur"}, "no kernel blur, only scale, wave"},
                                    {{"--emit", "asm", "--local", "0"}, "a size is 0"},
                                    {{"--emit", "asm", "--arg", "n=4"}, "no kernel has an argument n"},
                                    {{"-cl-fast"}, "unknown option '-cl-fast'"},
                                    {{"-o", "/nowhere/out"}, "cannot write /nowhere/out"},
                                    {{}, "needs -o FILE"}}) {
    const Outcome outcome = compile(arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr(message));
  }
}

TEST_F(Compile, CmakeFunctionBuildsTheBinary) {
  write_file(file_.beside("CMakeLists.txt"), R"(cmake_minimum_required(VERSION 3.16)
      project(User NONE)
      find_package(Weft REQUIRED)
      weft_compile(OUTPUT two.bin SOURCE two.cl OPTIONS -cl-std=CL2.0 -DFACTOR=3 DEPENDS offset.h)
      add_custom_target(kernels ALL DEPENDS two.bin))");
  const Outcome configured = run_process({WEFT_CMAKE, "-G", "Ninja", "-S", file_.folder.path(), "-B",
                                          file_.beside("build"), "-DCMAKE_PREFIX_PATH=" + build_folder().string()});
  ASSERT_EQ(configured.status, 0) << configured;
  ASSERT_EQ(run_process({WEFT_CMAKE, "--build", file_.beside("build")}).status, 0);
  EXPECT_THAT(read_file(file_.beside("build/two.bin")), testing::StartsWith("WEFTPROG"));
}

TEST(KernelFile, MissingOrBrokenOneIsNamed) {
  const ScratchFile broken("broken.cl", "kernel void k() {\n  missing = 1;\n}");
  for (const Words& command : {Words{"explain"}, {"compile", "-o", broken.beside("out")}}) {
    const auto run = [&](const std::string& file) {
      Words words = command;
      words.push_back(file);
      const Outcome outcome = run_weft(words);
      EXPECT_EQ(outcome.status, 1);
      return outcome.errors;
    };
    EXPECT_THAT(run("/nowhere/k.cl"), HasSubstr("cannot read /nowhere/k.cl: No such file"));
    EXPECT_THAT(run(broken.path), HasSubstr(broken.path + ":2:3: error: use of undeclared identifier 'missing'"));
  }
  EXPECT_FALSE(std::filesystem::exists(broken.beside("out")));
}

}  // namespace
}  // namespace weft::test
