// What Clang accepts beyond OpenCL C either runs, or fails the build with a source line.
#include <cmath>
#include <format>
#include <random>

#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

constexpr const char* plan_options[] = {"-weft-plan=plain", "-weft-specialise", "-weft-plan=lanes=8"};

/// Evaluates each expression of `x` for each input, under every option of `plan_options`. The results are in the order
/// of the expressions, then of the inputs.
template <class T>
std::vector<T> evaluate_expressions(const char* type, const std::vector<std::string>& expressions,
                                    const std::vector<T>& inputs) {
  std::string source = std::format(
      "kernel void k(global const {0}* in, global {0}* out) {{\n"
      "const {0} x = in[get_global_id(0)];\nout += get_global_id(0);\nint exponent;\n{0} first, second;\n",
      type);
  for (size_t index = 0; index < expressions.size(); ++index) {
    source += std::format("out[{}] = {};\n", index * inputs.size(), expressions[index]);
  }
  std::vector<T> results;
  for (const char* options : plan_options) {
    const Buffer<T> out(expressions.size() * inputs.size());
    Kernel(source + "}", options).run({.global = {inputs.size()}}, Buffer<T>(inputs), out);
    if (results.empty()) results = out.read();
    EXPECT_EQ(out.read(), results) << options;
  }
  return results;
}

struct MathsCase {
  const char* expression;  // `@` stands for the suffix of the type.
  double (*reference)(double);
};

#define WEFT_UNARY_CASE(name)                                                  \
  MathsCase {                                                                  \
    "__builtin_" #name "@(x)", [](double x) -> double { return std::name(x); } \
  }
#define WEFT_BINARY_CASE(name)                                                                \
  MathsCase {                                                                                 \
    "__builtin_" #name "@(x, 0.375f)", [](double x) -> double { return std::name(x, 0.375); } \
  }

const MathsCase maths_cases[] = {
    WEFT_UNARY_CASE(acos),
    WEFT_UNARY_CASE(asin),
    WEFT_UNARY_CASE(asinh),
    WEFT_UNARY_CASE(atan),
    WEFT_UNARY_CASE(atanh),
    WEFT_UNARY_CASE(cbrt),
    WEFT_UNARY_CASE(ceil),
    WEFT_UNARY_CASE(cos),
    WEFT_UNARY_CASE(cosh),
    WEFT_UNARY_CASE(erf),
    WEFT_UNARY_CASE(erfc),
    WEFT_UNARY_CASE(exp),
    WEFT_UNARY_CASE(exp2),
    WEFT_UNARY_CASE(expm1),
    WEFT_UNARY_CASE(floor),
    WEFT_UNARY_CASE(ilogb),
    WEFT_UNARY_CASE(lgamma),
    WEFT_UNARY_CASE(llrint),
    WEFT_UNARY_CASE(llround),
    WEFT_UNARY_CASE(log),
    WEFT_UNARY_CASE(log10),
    WEFT_UNARY_CASE(log1p),
    WEFT_UNARY_CASE(log2),
    WEFT_UNARY_CASE(logb),
    WEFT_UNARY_CASE(lrint),
    WEFT_UNARY_CASE(lround),
    WEFT_UNARY_CASE(nearbyint),
    WEFT_UNARY_CASE(round),
    WEFT_UNARY_CASE(sin),
    WEFT_UNARY_CASE(sinh),
    WEFT_UNARY_CASE(sqrt),
    WEFT_UNARY_CASE(tan),
    WEFT_UNARY_CASE(tanh),
    WEFT_UNARY_CASE(tgamma),
    WEFT_BINARY_CASE(atan2),
    WEFT_BINARY_CASE(fdim),
    WEFT_BINARY_CASE(fmax),
    WEFT_BINARY_CASE(fmin),
    WEFT_BINARY_CASE(fmod),
    WEFT_BINARY_CASE(hypot),
    WEFT_BINARY_CASE(pow),
    WEFT_BINARY_CASE(remainder),
    {"__builtin_acosh@(x + 1)", [](double x) { return std::acosh(x + 1); }},
    {"__builtin_exp10@(x)", [](double x) { return std::pow(10, x); }},
    {"__builtin_powi@(x, 3)", [](double x) { return x * x * x; }},
    {"__builtin_ldexp@(x, 3) + __builtin_scalbn@(x, 1)", [](double x) { return 10 * x; }},
    {"(first = __builtin_frexp@(x, &exponent), first + exponent)",
     [](double x) { return std::ldexp(x, -std::ilogb(x) - 1) + std::ilogb(x) + 1; }},
    {"(first = __builtin_modf@(x + 2, &second), first * second)", [](double x) { return 2 * x; }},
    {"(__builtin_sincos@(x, &first, &second), first / second)", [](double x) { return std::tan(x); }},
    {"__builtin_remquo@(x, 0.375f, &exponent)", [](double x) { return std::remainder(x, 0.375); }},
    {"__builtin_isnormal(x) + 2 * __builtin_isinf(x) + __builtin_canonicalize@(x)", [](double x) { return 1 + x; }},
};

template <class T>
void expect_maths_builtins_match_libm(const char* type, const std::string& suffix, double tolerance) {
  const std::vector<T> inputs{0.125, 0.25, 0.3125, 0.5, 0.625, 0.75, 0.8125, 0.875};
  std::vector<std::string> expressions;
  for (const MathsCase& each : maths_cases) {
    std::string& expression = expressions.emplace_back();
    for (const char letter : std::string_view(each.expression))
      expression += letter == '@' ? suffix : std::string{letter};
  }
  const std::vector<T> results = evaluate_expressions(type, expressions, inputs);
  for (size_t index = 0; index < results.size(); ++index) {
    const size_t row = index / inputs.size();
    const T input = inputs[index % inputs.size()];
    EXPECT_NEAR(results[index], maths_cases[row].reference(input), tolerance) << expressions[row] << ", x = " << input;
  }
}

TEST(CompilerBuiltins, MathsFunctionsMatchLibm) {
  expect_maths_builtins_match_libm<float>("float", "f", 1e-5);
  expect_maths_builtins_match_libm<double>("double", "", 1e-13);
}

TEST(CompilerBuiltins, MathsFunctionsTakeVectorsAndHalves) {
  const std::vector<std::string> expressions{
      "__builtin_elementwise_exp2((float4)(0, x, 0, 0)).y", "__builtin_exp2f16((half)x)",
      "__builtin_reduce_max((float4)(1, x, NAN, 2))", "isnan(__builtin_reduce_maximum((float4)(1, x, NAN, 2)))",
      "__builtin_elementwise_minimum(x, 2.0f)"};
  EXPECT_THAT(evaluate_expressions<float>("float", expressions, {3}),
              testing::Pointwise(testing::FloatEq(), std::vector<float>{8, 8, 3, 1, 2}));
}

TEST(CompilerBuiltins, IntegerFunctionsRun) {
  const std::vector<std::string> expressions{
      "__builtin_bswap32(x)",
      "__builtin_bitreverse32(x)",
      "__builtin_rotateleft32(x, 28)",
      "__builtin_ffs(x)",
      "__builtin_mul_overflow(x, 0x40000000, &first)",
      "__builtin_reduce_max((int4)(1, x, 3, 2))",
      "__builtin_constant_p(x)",
      "(__builtin_prefetch(in), __builtin_expect(x, 1))",
      "(int)((_BitInt(24))x * x / 5)",
      "({ long long product; __builtin_mul_overflow((long long)x << 100, x << 20, &product); })"};
  EXPECT_EQ(evaluate_expressions<int>("int", expressions, {0x18}),
            (std::vector<int>{0x18000000, 0x18000000, INT32_MIN + 1, 4, 1, 0x18, 0, 0x18, 115, 1}));
}

TEST(CompilerBuiltins, LongLongHas128Bits) {
  using Wide = unsigned __int128;
  std::mt19937_64 random(1);
  // The last two are ties between two floats and two doubles, but for the low half that `wide` adds.
  std::vector<uint64_t> inputs{1, ~uint64_t{0} >> 1, uint64_t{0x1000001} << 20, uint64_t{0x20000000000001} << 4};
  while (inputs.size() < 64) inputs.push_back(random() >> (1 + inputs.size() % 60) | 1);
  const std::string wide = "(x * 1ULL << (x % 65) | 1)";
  const std::vector<std::string> expressions{
      "x * 0x9e3779b97f4a7c15ULL >> 64",        "x * 0x9e3779b97f4a7c15ULL % (x + 2)",
      "-(long long)" + wide + " / 1000003LL",   "as_uint((float)" + wide + ")",
      "as_ulong((double)" + wide + ")",         "as_uint((float)-(long long)" + wide + ")",
      "(unsigned long long)(x * 0x1p40) >> 30", "(long long)(x * -0x1p20f) >> 17"};
  const std::vector<uint64_t> results = evaluate_expressions("ulong", expressions, inputs);
  for (size_t index = 0; index < inputs.size(); ++index) {
    const uint64_t x = inputs[index];
    const Wide product = Wide{x} * 0x9e3779b97f4a7c15U, value = Wide{x} << (x % 65) | 1;
    const Wide expected[] = {product >> 64,
                             product % (x + 2),
                             static_cast<Wide>(-static_cast<__int128>(value) / 1000003),
                             std::bit_cast<uint32_t>(static_cast<float>(value)),
                             std::bit_cast<uint64_t>(static_cast<double>(value)),
                             std::bit_cast<uint32_t>(static_cast<float>(-static_cast<__int128>(value))),
                             static_cast<Wide>(static_cast<double>(x) * 0x1p40) >> 30,
                             static_cast<Wide>(static_cast<__int128>(static_cast<float>(x) * -0x1p20F) >> 17)};
    for (size_t row = 0; row < expressions.size(); ++row) {
      EXPECT_EQ(results[row * inputs.size() + index], static_cast<uint64_t>(expected[row]))
          << expressions[row] << ", x = " << x;
    }
  }
}

TEST(CompilerBuiltins, PtxNeedsNoExternalFunction) {
  const ScratchFolder directory;
  write_file(directory.path() / "k.cl",
             kernel_with("out[0] = __builtin_expf(out[1]) + __builtin_erff(out[2]) * 0.5L + out[3] * 3ULL / out[4];"
                         "out[5] = (long long)__builtin_fmodf(out[6], out[7]) >> 3;"));
  const Outcome compiler =
      run_process({build_folder() / "bin/weft", "compile", directory.path() / "k.cl", "--emit", "ptx"});
  EXPECT_THAT(compiler.output, testing::HasSubstr(".entry k(")) << compiler;
  EXPECT_THAT(compiler.output, testing::Not(testing::HasSubstr(".extern .func")));
}

TEST(CompilerBuiltins, LongDoubleIsDouble) {
  EXPECT_EQ(evaluate_expressions<double>("double", {"x * 0.1L", "__builtin_cbrtl(x + 5)", "sizeof(long double)"}, {3}),
            (std::vector{3 * 0.1, 2.0, 8.0}));
}

TEST(CompilerBuiltins, ComplexArithmeticRuns) {
  const std::string product = "(__builtin_complex(x, 2.0f) * __builtin_complex(1.0f, x))";
  const std::string quotient = "(__builtin_complex(x, 1.0f) / __builtin_complex(x - 2, x - 2))";
  EXPECT_EQ(
      evaluate_expressions<float>("float", {"__real__" + product, "__imag__" + product, "__imag__" + quotient}, {3}),
      (std::vector<float>{-3, 11, -1}));
}

TEST(CompilerBuiltins, EmptyInlineAssemblyRuns) {
  EXPECT_EQ(result_of(kernel_with("*out = 4; __asm__ volatile(\"\" ::: \"memory\"); ++*out;")), 5);
}

TEST(CompilerBuiltins, ProgramMayDefineAFunctionOfLibm) {
  const Program caller = compiled(from_source("float erff(float);" + kernel_with("*out = erff(*out);")));
  EXPECT_EQ(result_of(linked({caller, compiled(from_source("float erff(float x) { return x + 7; }"))})), 7);
}

constexpr std::pair<const char*, const char*> unsupported_statements[] = {
    {"*out = *(private int*)__builtin_alloca(*out);", "dynamic stack allocation"},
    {"*out = __builtin_readcyclecounter();", "llvm.readcyclecounter"},
    {"*out = (long)__builtin_frame_address(0);", "llvm.frameaddress"},
    {"__asm__ volatile(\"exit;\");", "inline assembly"},
    {"*out = (__bf16)(float)*out;", "__bf16"},
    {"*out = *(__attribute__((address_space(256))) int*)(long)*out;", "address space 256"},
    {"__sync_fetch_and_add((global long long*)out, 1);", "atomic operation on 16 bytes"},
};

TEST(Errors, OperationThatCannotRunHasASourceLine) {
  for (const auto& [statement, message] : unsupported_statements) {
    const std::string source = kernel_with(std::format("\n{}\n", statement));
    const auto has_line_and_message =
        testing::ContainsRegex(std::format("<source>:3:[0-9]+: error: [^\n]*{}", message));
    EXPECT_THAT(errors_of(source), has_line_and_message);
    const BuildResult link = try_link({compiled(from_source(source))});
    EXPECT_EQ(link.code, CL_LINK_PROGRAM_FAILURE);
    EXPECT_THAT(link.log, has_line_and_message);
  }
}

TEST(Errors, OperationThatNoKernelReachesIsAllowed) {
  const std::string source = "long read_clock() { return __builtin_readcyclecounter(); }" + kernel_with("*out = 6;");
  EXPECT_EQ(result_of(source), 6);
  EXPECT_EQ(result_of(linked({compiled(from_source(source))})), 6);
}

TEST(Errors, UndefinedFunctionHasASourceLine) {
  EXPECT_THAT(errors_of("int __weft_missing();" + kernel_with("\n*out = __weft_missing();")),
              testing::HasSubstr("<source>:3:8: error: the function '__weft_missing' is called in 'k'"));
}

TEST(Errors, RequiredSubGroupSizeMustBeOneOfTheDevices) {
  for (const size_t size : {2, 4, 8, 16, 32, 64, 128}) {
    const BuildResult result =
        try_build(std::format("\n__attribute__((intel_reqd_sub_group_size({}))) kernel void k() {{}}", size));
    EXPECT_EQ(result.code, has_sub_group_size(size) ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE) << size;
    if (result.code != CL_SUCCESS) {
      EXPECT_THAT(result.log, testing::HasSubstr("<source>:2: error: the kernel 'k' requires sub-groups"));
    }
  }
}

TEST(Errors, InvalidPlanFailsEachStep) {
  const std::string source = kernel_with("");
  for (const char* options : {"-weft-plan=lane=16", "-weft-plan=lanes=3"}) {
    const BuildResult result = try_build(source, options);
    EXPECT_EQ(result.code, CL_INVALID_BUILD_OPTIONS);
    EXPECT_THAT(result.log, testing::HasSubstr(options));
    EXPECT_EQ(build_code(from_binary(binary_of(build(source))), options), CL_INVALID_BUILD_OPTIONS);
    EXPECT_EQ(try_link({compiled(from_source(source))}, options).code, CL_INVALID_LINKER_OPTIONS);
  }
}

TEST(Errors, ClangsDebuggingAidsAreOutOfReach) {
  if (!in_child()) {
    const Outcome child = rerun();
    EXPECT_EQ(child.status, 0) << child;
    EXPECT_EQ(child.errors, "");
    return;
  }
  for (const char* pragma : {"__debug crash", "__debug parser_crash", "__debug assert", "__debug llvm_fatal_error",
                             "__debug llvm_unreachable", "__debug overflow_stack", "__debug macro M_PI",
                             "__debug dump out", "__debug captured", "__debug modules all", "module build other"}) {
    EXPECT_EQ(result_of(kernel_with(std::format("\n#pragma clang {}\n{{ *out = 2; }}", pragma))), 2) << pragma;
  }
  for (const char* options : {"-mllvm -help", "-Xclang -version", "-Wp,-help", "@options.txt"}) {
    EXPECT_EQ(try_build(kernel_with(""), options).code, CL_INVALID_BUILD_OPTIONS) << options;
  }
}

}  // namespace
}  // namespace weft::test
