// The limits that docs/limits.md states, each passed under a cap on memory and time.
#include "caps.h"
#include "support/text.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

constexpr rlim_t room = rlim_t{2} << 30;

std::string repeated(const std::string& text, size_t count) {
  std::string result;
  for (size_t i = 0; i < count; ++i) result += text;
  return result;
}

std::string kernel_with(const std::string& body) { return "\nkernel void k(global int* out) {" + body + "}\n"; }

std::string capped_errors(const std::string& source, const std::string& options = "") {
  context();
  const Caps caps(room);
  const BuildResult result = try_build(source, options);
  EXPECT_EQ(result.code, CL_BUILD_PROGRAM_FAILURE);
  return result.log;
}

int result_of(const std::string& source) {
  const Buffer<int> out{0};
  Kernel(source).run({{1}}, out);
  return out.read()[0];
}

TEST(Limits, SourceThatIsTooLongIsRefused) {
  EXPECT_THAT(capped_errors(std::string((size_t{128} << 20) + 1, ' ')), HasSubstr("limit"));
  EXPECT_THAT(capped_errors(kernel_with("*out = " + repeated("1+", 150'000) + "1;")),
              HasSubstr("a statement has more than"));
  EXPECT_THAT(capped_errors("#define f(x) x\n" + repeated("f(", 5000) + repeated(")", 5000)),
              HasSubstr("a macro reads more than"));
}

TEST(Limits, MacrosThatDoubleWithoutEndAreRefused) {
  std::string source = "#define A0\n";
  for (int i = 0; i < 50; ++i) source += concat("#define A", i + 1, " A", i, " A", i, '\n');
  EXPECT_THAT(capped_errors(source + "A50"), HasSubstr("tokens"));
}

TEST(Limits, CallsThatDoubleWithoutEndAreRefused) {
  std::string source = "int f0(int x) { return x * x + 1; }\n";
  for (int i = 0; i < 100; ++i) source += concat("int f", i + 1, "(int x) { return f", i, "(f", i, "(x)); }\n");
  EXPECT_THAT(capped_errors(source + kernel_with("*out = f100(*out);")), HasSubstr("with its calls inlined"));
  EXPECT_EQ(result_of(source + kernel_with("*out = f2(*out);")), 26);
}

TEST(Limits, NestingThatIsTooDeepIsRefused) {
  EXPECT_THAT(capped_errors(kernel_with("*out = " + repeated("(", 3000) + "1" + repeated(")", 3000) + ";")),
              HasSubstr("nesting level"));
  EXPECT_THAT(capped_errors(kernel_with("*out = " + repeated("~", 100'000) + "1;")), HasSubstr("nested too deeply"));
  EXPECT_THAT(capped_errors("#if " + repeated("(", 500'000)), HasSubstr("nested too deeply"));
}

TEST(Limits, VariablesThatAreTooLargeAreRefused) {
  EXPECT_THAT(capped_errors("global char big[1ul << 31];" + kernel_with("*out = big[*out];"), "-cl-std=CL2.0"),
              HasSubstr("limit"));
  EXPECT_THAT(capped_errors("typedef struct { char c[1 << 21]; } Big; kernel void k(Big big) {}"), HasSubstr("limit"));
  EXPECT_THAT(capped_errors(kernel_with("char big[1ul << 50]; big[out[1]] = 1; *out = big[*out];")),
              HasSubstr("private variables"));
}

TEST(Limits, LaunchesAndBuffersThatAreTooLargeAreRefused) {
  const Kernel hungry(kernel_with("local char big[1ul << 50]; big[out[1]] = 1; *out = big[*out];"));
  const Kernel modest(kernel_with("*out = 1;"));
  const Buffer<int> out(2);
  hungry.set(0, out);
  modest.set(0, out);
  const auto most = device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const Caps caps(room);
  EXPECT_EQ(hungry.enqueue({{1}}), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(modest.enqueue({{1 << 21, 1 << 21, 1 << 21}}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(refusal(clCreateBuffer, context(), 0, most + 1, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(clSVMAlloc(context(), 0, most + 1, 0), nullptr);
}

TEST(Limits, LongExpressionsAndTablesAreWithinThem) {
  EXPECT_EQ(result_of(kernel_with("*out = " + repeated("1+", 20'000) + "1;")), 20'001);
  EXPECT_EQ(result_of("constant char table[] = {" + repeated("3,", 150'000) + "};" +
                      kernel_with("*out = table[*out] + sizeof table;")),
            150'003);
}

}  // namespace
}  // namespace weft::test
