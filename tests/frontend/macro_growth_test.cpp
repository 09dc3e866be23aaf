// Exponential growth in the preprocessor meets a limit early.
#include <ctime>
#include <format>

#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

std::string repeat_text(const std::string& text, size_t count) {
  std::string result;
  for (size_t index = 0; index < count; ++index) result += text;
  return result;
}

std::string nest_macro(const std::string& definitions, size_t depth, const std::string& argument) {
  return definitions + "\nconstant char text[] = " + repeat_text("M(", depth) + argument + repeat_text(")", depth) +
         ";";
}

/// Macros A1 to A60, each of which expands to the one before it twice.
std::string define_doubling_macros(const std::string& body) {
  std::string source = "#define A0 " + body + "\n";
  for (int level = 0; level < 60; ++level) source += std::format("#define A{} A{} A{}\n", level + 1, level, level);
  return source;
}

void expect_limit(const std::string& source, const std::string& options = "") {
  constexpr double max_processor_seconds = 15;  // Generous; without a limit each case takes hours, or all memory.
  const std::clock_t start = std::clock();
  EXPECT_THAT(errors_of(source, options), testing::HasSubstr("the program exceeds a limit"));
  EXPECT_LT(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, max_processor_seconds);
}

TEST(MacroGrowth, StringificationMeetsALimit) {
  expect_limit(nest_macro("#define S(x) #x\n#define M(x) S(x)", 36, "a"));
  expect_limit(nest_macro("#define M(...) #__VA_OPT__(__VA_ARGS__)", 36, "a"));
}

TEST(MacroGrowth, TokenPastingMeetsALimit) {
  expect_limit(nest_macro("#define P(x) x##x\n#define M(x) P(x)", 36, "a"));
  expect_limit(nest_macro("#define P(x) x" + repeat_text("##x", 250) + "\n#define M(x) P(x)", 6, "a"));
  expect_limit(nest_macro("#define M(...) __VA_OPT__(__VA_ARGS__)##__VA_OPT__(__VA_ARGS__)", 36, "a"));
}

TEST(MacroGrowth, RepeatedArgumentsMeetALimit) {
  expect_limit(nest_macro("#define M(x) x x", 36, "a"));
  expect_limit(nest_macro("#define M(x)" + repeat_text(" x", 1400), 4, "a"));
}

TEST(MacroGrowth, RepeatedStatementsMeetALimit) {
  expect_limit(define_doubling_macros("*out += 1;") + kernel_with("A60"));
}

TEST(MacroGrowth, RepeatedLiteralsMeetALimit) {
  expect_limit(define_doubling_macros('"' + std::string(50'000, 'a') + "\",") +
               "constant char* constant texts[] = {A60};");
}

TEST(MacroGrowth, RepeatedInclusionMeetsALimit) {
  const ScratchFolder directory;
  write_file(directory.path() / "twice.h",
             "#if __INCLUDE_LEVEL__ < 60\n#include \"twice.h\"\n#include \"twice.h\"\n#endif\n");
  expect_limit("#include \"twice.h\"", "-I " + directory.path().string());
}

TEST(MacroGrowth, ModerateNestingExpandsAsInC) {
  // Each level doubles the quotes and backslashes, and adds two quotes: 2^11 - 1 characters, and the terminator.
  EXPECT_EQ(result_of(nest_macro("#define S(x) #x\n#define M(x) S(x)", 11, "a") + kernel_with("*out = sizeof text;")),
            2048);
  EXPECT_EQ(
      result_of("#define SUBTRACT(a, b) (b - a - a)\n" + kernel_with("*out = SUBTRACT(__COUNTER__, __COUNTER__);")),
      -2);
}

}  // namespace
}  // namespace weft::test
