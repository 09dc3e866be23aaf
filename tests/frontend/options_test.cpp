#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Options, EveryStandardOptionIsAccepted) {
  EXPECT_EQ(value_of("7",
                     "-cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt "
                     "-cl-opt-disable -cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp "
                     "-cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only "
                     "-cl-fast-relaxed-math -w -Werror -cl-kernel-arg-info -g"),
            7);
}

TEST(Options, BadOnesGiveTheCodeOfTheCall) {
  const Program object = compiled(from_source(kernel_with("")));
  for (const char* options : {"-no-such-option", "stray", "-D", "-I", "-D=1", "-cl-std=CL9.9", "-cl-std=", "-DA=\"open",
                              "-enable-link-options", "-Xclang -load", "-Wl,-x"}) {
    SCOPED_TRACE(options);
    const Program program = from_source(kernel_with(""));
    EXPECT_EQ(build_code(program, options), CL_INVALID_BUILD_OPTIONS);
    EXPECT_EQ(clCompileProgram(program, 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr),
              CL_INVALID_COMPILER_OPTIONS);
    EXPECT_EQ(try_link({object}, options).code, CL_INVALID_LINKER_OPTIONS);
  }
  EXPECT_EQ(try_build(kernel_with(""), "-create-library").code, CL_INVALID_BUILD_OPTIONS);
}

TEST(Options, MacrosTakeEveryForm) {
  const Program program =
      build(kernel_with(R"(
      out[0] = A; out[1] = B; out[2] = C; out[3] = TWICE(4); out[4] = 5 EMPTY; out[5] = LETTER; out[6] = sizeof(TEXT);
      out[7] = SUM; out[8] = LAST; out[9] = SPACE;
      #ifdef GONE
      #error
      #endif
      )"),
            " -DA\t-D B=2\n-D C=\"1 + 2\" -DTWICE(x)=2*x -DEMPTY= -DLETTER='a' -DTEXT=\"\\\"a b\\\"\" '-DSUM=3 + 4' "
            "-DLAST=1 -DLAST=9 -DSPACE=' ' -DGONE -UGONE -Werror ");
  EXPECT_THAT(results_of(program, 10), ElementsAre(1, 2, 3, 8, 5, 'a', 4, 7, 9, ' '));
}

TEST(Options, DefinitionEndsAtANewlineAndNotBeyondABackslash) {
  EXPECT_EQ(value_of("A + B", "-D\"A=1\n+100\" -DUNUSED=\\\t-DB=2"), 3);
}

TEST(Options, MacroMayHaveTheNameOfABuiltInMacroOrType) {
  EXPECT_EQ(value_of("M_PI + sizeof(uint) + x", "-D M_PI=3 -D uint=short -D x=10 -Werror"), 15);
}

TEST(Options, IncludeFolderMayHoldSpacesAndWordsLikeOptions) {
  const ScratchFolder root;
  const std::string folder = root.path() / "it's my -g folder";
  std::filesystem::create_directory(folder);
  write_file(folder + "/value.h", "#define VALUE 41\n");
  for (const std::string& option : {"-I \"" + folder + "\"", "-I\"" + folder + "\"", "\"-I" + folder + "/\""}) {
    EXPECT_EQ(result_of("#include <value.h>" + kernel_with("*out = VALUE + ONE;"), "-I /nowhere " + option + " -DONE"),
              42);
  }
}

TEST(Options, StandardSetsTheVersionMacros) {
  EXPECT_EQ(value_of("__OPENCL_C_VERSION__"), 120);
  for (const auto& [name, version] : {std::pair{"1.1", 110}, {"1.2", 120}, {"2.0", 200}, {"3.0", 300}, {"3.1", 310}}) {
    EXPECT_EQ(value_of("__OPENCL_C_VERSION__", std::string("-cl-std=CL") + name), version);
  }
  EXPECT_EQ(value_of("CL_VERSION_3_1", "-cl-std=CL3.1"), 310);
  EXPECT_EQ(value_of("__OPENCL_CPP_VERSION__", "-cl-std=CLC++"), 100);
  EXPECT_EQ(value_of("__OPENCL_CPP_VERSION__", "-cl-std=CLC++2021"), 202100);
}

TEST(Options, SinglePrecisionConstantMakesLiteralsFloats) {
  EXPECT_EQ(value_of("sizeof(1.0)"), 8);
  EXPECT_EQ(value_of("sizeof(1.0)", "-cl-single-precision-constant"), 4);
}

TEST(Options, OnlyFastRelaxedMathDefinesItsMacro) {
  EXPECT_EQ(value_of("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math"), 1);
  EXPECT_THAT(errors_of(kernel_with("*out = __FAST_RELAXED_MATH__;"), "-cl-unsafe-math-optimizations"),
              HasSubstr("undeclared"));
}

TEST(Options, WarningsCanBeHiddenOrMadeErrors) {
  const std::string source = "#warning mind the gap" + kernel_with("");
  EXPECT_THAT(try_build(source).log, HasSubstr("mind the gap"));
  EXPECT_EQ(try_build(source, "-w").log, "");
  EXPECT_THAT(errors_of(source, "-Werror"), HasSubstr("mind the gap"));
}

TEST(Options, GroupsMustBeUniformBeforeVersion2OrOnRequest) {
  const auto launch_uneven = [](const char* options) {
    return Kernel("kernel void k() {}", options).enqueue({.global = {5}, .local = {2}});
  };
  EXPECT_EQ(launch_uneven(""), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_uneven("-cl-std=CL3.0 -cl-uniform-work-group-size"), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_uneven("-cl-std=CL3.0"), CL_SUCCESS);
  EXPECT_EQ(launch_uneven("-cl-std=CL2.0"), CL_SUCCESS);
}

TEST(Options, EnvironmentAddsItsOwnLast) {
  if (in_child()) {
    EXPECT_EQ(value_of("VALUE", "-DVALUE=1"), 2);
    return;
  }
  EXPECT_EQ(value_of("VALUE", "-DVALUE=1"), 1);
  const Outcome child = rerun({{"WEFT_BUILD_OPTIONS", "-DVALUE=2 -weft-specialise"}});
  EXPECT_EQ(child.status, 0) << child;
}

TEST(Fuzz, DamagedOptionsGiveAnAnswer) {
  fuzz(R"(-D A=1 -DB="x \" y" -I "/a b" -DC='\'' -U D -cl-std=CL3.0 -Wall -cl-mad-enable '-DF(x)=x x' -g)", 150,
       [](const std::string& options) {
         const BuildResult result = try_build(kernel_with(""), options);
         EXPECT_THAT(result.code, testing::AnyOf(CL_SUCCESS, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE));
         EXPECT_FALSE(result.code == CL_BUILD_PROGRAM_FAILURE && result.log.empty());
       });
}

}  // namespace
}  // namespace weft::test
