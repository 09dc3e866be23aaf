#include "frontend/programs.h"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Errors, LogGivesLineColumnAndCause) {
  EXPECT_THAT(errors_of("kernel void k(global int* out) {\n  *out = missing;\n}"),
              AllOf(HasSubstr(":2:10: error:"), HasSubstr("undeclared identifier 'missing'")));
}

TEST(Errors, FunctionThatNoKernelCallsIsStillChecked) {
  EXPECT_THAT(errors_of("int unused(void) { return missing; }" + kernel_with("")), HasSubstr("missing"));
}

TEST(Errors, UndefinedFunctionOrVariableIsNamed) {
  EXPECT_THAT(errors_of(kernel_with("*out = nowhere(1);")), HasSubstr("'nowhere'"));
  EXPECT_THAT(errors_of("int promised(int);" + kernel_with("*out = promised(1);")), HasSubstr("'promised'"));
  EXPECT_THAT(errors_of("extern constant int table[4];" + kernel_with("*out = table[1];")), HasSubstr("'table'"));
}

TEST(Errors, RecursionIsRefused) {
  EXPECT_THAT(errors_of("int odd(int); int even(int n) { return n ? odd(n - 1) : 1; }"
                        "int odd(int n) { return n ? even(n - 1) : 0; }" +
                        kernel_with("*out = even(*out);")),
              AllOf(HasSubstr("recursive"), HasSubstr("'even'")));
}

TEST(Errors, InlineAssemblyIsRefused) {
  EXPECT_THAT(errors_of(kernel_with("__asm__ volatile(\"exit;\");")), HasSubstr("assembly"));
}

TEST(Errors, SubGroupSizeThatNoDeviceHasIsRefused) {
  EXPECT_THAT(errors_of("__attribute__((intel_reqd_sub_group_size(7))) kernel void k() {}"),
              HasSubstr("sub-groups of 7"));
}

TEST(Errors, IncludingADeviceFileNeitherHangsNorFillsMemory) {
  EXPECT_THAT(errors_of("#include \"/dev/zero\""), HasSubstr("/dev/zero"));
}

TEST(Errors, ClangsDebuggingPragmasDoNothing) {
  EXPECT_EQ(result_of("#pragma clang __debug crash\n#pragma clang __debug llvm_fatal_error" + kernel_with("*out = 1;")),
            1);
}

TEST(Encoding, ByteOrderMarksAreSkippedInEachJoinedFile) {
  const std::string mark = "\xef\xbb\xbf";
  EXPECT_EQ(result_of(mark + "#define A 1\n" + mark + "#define B 2\n" + kernel_with("*out = A + B;")), 3);
}

TEST(Encoding, CarriageReturnsEndLinesAndContinueMacros) {
  EXPECT_EQ(result_of("#define A 1 + \\\r\n 2\r\n// note\r\n" + kernel_with("*out = A;\r\n")), 3);
}

TEST(Encoding, CommentsMayHoldAnyBytesWithoutAWarning) {
  const BuildResult result = try_build("// caf\xe9 \xd6\xd0\xce\xc4\n/* \xff\xfe */" + kernel_with("*out = 4;"));
  EXPECT_EQ(result.log, "");
  EXPECT_EQ(result_of(result.program), 4);
}

TEST(Encoding, GbkCharacterThatEndsInABackslashDoesNotSwallowTheNextLine) {
  EXPECT_EQ(result_of(kernel_with("// \xd6\xd0\x95\x5c\n*out = 5;\n")), 5);
  EXPECT_EQ(result_of(kernel_with("// \xd6\xd0\\\n*out = 5;\n")), 0);
}

TEST(Encoding, LengthMayCountTheTerminator) {
  const Program program = built(from_source(kernel_with("*out = 6;") + '\0'), "-Werror");
  EXPECT_EQ(result_of(program), 6);
}

TEST(Encoding, LogIsAlwaysUtf8) { EXPECT_THAT(errors_of("#include \"caf\xe9.h\""), testing::Not(HasSubstr("\xe9"))); }

TEST(Leniency, WhatC99CompilersOnlyWarnedOfStillBuilds) {
  const std::string source =
      "constant implicit = 2; void nothing(void) { return 1; }" +
      kernel_with("global uint* other = (global float*)out; long address = out; nothing(); *other = implicit;");
  EXPECT_EQ(result_of(source), 2);
  EXPECT_THAT(errors_of(source, "-Werror"), HasSubstr("incompatible pointer"));
}

TEST(Leniency, InlineFunctionsNeedNoExternalDefinition) {
  const std::string source =
      "inline int one(void) { return 1; } __attribute__((noinline)) inline int two(void) { return 2; }"
      "inline kernel void k(global int* out) { *out = one() + two(); }";
  EXPECT_EQ(result_of(source), 3);
  EXPECT_EQ(result_of(source, "-cl-opt-disable"), 3);
}

TEST(Leniency, OldVersionsHaveStaticFunctionsAndNeedNoPragmas) {
  EXPECT_EQ(result_of("static double half_of(double x) { return x / 2; }" + kernel_with("*out = half_of(8);"),
                      "-cl-std=CL1.1"),
            4);
}

TEST(Leniency, MemoryMayBeReadAsAnotherType) {
  EXPECT_EQ(result_of(kernel_with("*out = 1; *(global float*)out = 2.0f; *out += 1;")), 0x40000001);
}

TEST(Leniency, ProgramsOwnFunctionHidesABuiltIn) {
  EXPECT_EQ(result_of("uint bit_reverse(uint x) { return x + 1; } int clamp(int x) { return 2 * x; }" +
                      kernel_with("*out = bit_reverse(1) + clamp(10);")),
            22);
}

TEST(Leniency, KernelOrOverloadMayShareABuiltInsName) {
  EXPECT_EQ(
      result_of("kernel void max(global int* out) { *out = max(*out, 7); }"
                "typedef struct { int x; } Box; __attribute__((overloadable)) int abs(Box b) { return abs(b.x); }" +
                kernel_with("max(out); Box b = {-2}; *out += abs(b) + abs(-1);")),
      10);
}

TEST(Language, NanAndInfinityAreConstantExpressions) {
  EXPECT_EQ(result_of("constant float special[] = {NAN, INFINITY};" +
                      kernel_with("*out = isnan(special[0]) + isinf(special[1]);")),
            2);
}

TEST(Language, EachExtensionOfTheDeviceIsAMacroInEveryVersion) {
  std::string source;
  std::istringstream names(device_info<std::string>(CL_DEVICE_EXTENSIONS));
  for (std::string name; names >> name;) source += "#if " + name + " != 1\n#error " + name + "\n#endif\n";
  for (const char* options : {"", "-cl-std=CL2.0", "-cl-std=CL3.1", "-cl-std=CLC++"}) {
    EXPECT_EQ(try_build(source + kernel_with(""), options).log, "") << options;
  }
}

TEST(Language, IntelsSubGroupFunctionsAreDeclaredEvenWhereAMacroSpellsThem) {
  if (!has_extension("cl_intel_subgroups")) GTEST_SKIP();
  EXPECT_EQ(value_of("intel_sub_group_shuffle(5, 0)"), 5);
  EXPECT_EQ(value_of("CALL(group_shuffle)(6, 0)", "-DCALL(name)=intel_sub_##name"), 6);
}

TEST(Language, ExpectAndAssumeChangeNoResult) {
  const std::string source = kernel_with(
      "const int id = get_global_id(0); __builtin_assume(id < 5);"
      "out[id] = __builtin_expect(id == 3, 0) ? 7 : __builtin_expect(id, 1);");
  for (const char* options : {"", "-cl-opt-disable"}) {
    const Buffer<int> out(5, 0);
    Kernel(source, options).run({.global = {5}}, out);
    EXPECT_EQ(out.read(), (std::vector{0, 1, 2, 7, 4}));
  }
}

TEST(Language, NullEventsAndReservationsAreValues) {
  EXPECT_EQ(result_of(kernel_with("clk_event_t events[2] = {CLK_NULL_EVENT, CLK_NULL_EVENT};"
                                  "*out = (events[0] == events[1]) + 2 * is_valid_reserve_id(CLK_NULL_RESERVE_ID);"),
                      "-cl-std=CL2.0"),
            1);
}

TEST(Language, FunctionsReachedOnlyThroughBlocksAreKept) {
  EXPECT_EQ(result_of("int one(void) { return 1; } int two(void) { return 2; }"
                      "int (^const outer)(void) = ^{ return one(); };" +
                          kernel_with("int (^inner)(void) = ^{ return two(); }; *out = outer() + inner();"),
                      "-cl-std=CL2.0"),
            3);
}

TEST(Language, CxxHasClassesTemplatesAndLambdas) {
  const std::string source =
      R"(
      template <class T> struct Pair { T a, b; T sum() const { return a + b; } };
      namespace tools { template <class F> int twice(F f) { return f() + f(); } })" +
      kernel_with("Pair<int> pair{1, max(2, 0)}; *out = tools::twice([&] { return pair.sum(); });");
  EXPECT_EQ(result_of(source, "-cl-std=CLC++"), 6);
  EXPECT_EQ(result_of(source, "-cl-std=CLC++2021"), 6);
}

}  // namespace
}  // namespace weft::test
