#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "support/fuzz.h"
#include "support/opencl.h"

namespace weft::test {
namespace {

template <class... Arguments>
std::string printed_by(const std::string& source, const Range& range, const Arguments&... arguments) {
  const Kernel kernel(source, "-cl-std=CL3.0 -w");
  testing::internal::CaptureStdout();
  kernel.run(range, arguments...);
  return testing::internal::GetCapturedStdout();
}

std::string printed_by(const std::string& statements) {
  return printed_by("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k() {" + statements + "}",
                    {.global = {1}});
}

/// The same arguments, for a kernel and for the C library.
#define EXPECT_AS_IN_C(...)                                       \
  do {                                                            \
    char expected[512];                                           \
    std::snprintf(expected, sizeof expected, __VA_ARGS__);        \
    EXPECT_EQ(printed_by("printf(" #__VA_ARGS__ ");"), expected); \
  } while (false)

TEST(Printf, ScalarsMatchTheCLibrary) {
  EXPECT_AS_IN_C("%d|%5i|%-5u|%05d|%+d|% d|%#o|%#X|%.4x|%hhd|%hu|%ld|%lx|%c|%3c|%%", -1, 2, 3U, -4, 5, 6, 8, 255, 10,
                 200, 70000, -(1L << 40), ~0UL, 'a', 'b');
  EXPECT_AS_IN_C("%f|%10.2f|%-10.1e|%G|%a|%#.0f|%.100f|%*.*f", 0.1, 2.5F, 12345.678, 1e-10, 0.75, 3.0, 1e-3, 8, 3, 1.5);
  EXPECT_AS_IN_C("%s|%8s|%-8s|%.2s|%s|%d", "one", "two", "%d", "four", "", 5);
}

TEST(Printf, EveryVectorPrintsAllItsElementsAndDisplacesNothing) {
  const std::pair<std::string, std::string> types[] = {
      {"char", "hhd"}, {"uchar", "hhu"}, {"short", "hd"}, {"ushort", "hu"}, {"int", "hld"},  {"uint", "hlu"},
      {"long", "ld"},  {"ulong", "lu"},  {"half", "hg"},  {"float", "hlg"}, {"double", "lg"}};
  std::string statements;
  std::string expected;
  for (const auto& [type, conversion] : types) {
    for (const int count : {2, 3, 4, 8, 16}) {
      std::string values;
      for (int i = 0; i < count; ++i)
        values += (i == 0 ? "" : ",") + std::to_string((type[0] == 'u' ? 200 : -9) + 3 * i);
      const std::string n = std::to_string(count);
      statements += "printf(\"%c%v" + n + conversion + "|%d\\n\", '>', (" + type + n + ")(" + values + "), 7);\n";
      expected += ">" + values + "|7\n";
    }
  }
  EXPECT_EQ(printed_by(statements), expected);
}

TEST(Printf, FlagsApplyToEachElement) {
  EXPECT_EQ(printed_by(R"(printf("%#v2hhx %6.2v2hlf", (uchar2)(0xfa, 1), (float2)(1, -2.5f));)"),
            "0xfa,0x1   1.00, -2.50");
}

TEST(Printf, WrongConversionsLeaveTheRestIntact) {
  EXPECT_EQ(printed_by(R"(printf("%d %ld %s %y %s %d %", 1L, -2, 3, 4, "five");)"), "1 -2 %s %y five %d %");
}

TEST(Printf, FieldPastTheLimitIsPrintedAsItStands) {
  EXPECT_EQ(printed_by(R"(printf("%2000000000d %.*f %99999999999999999999s %s", 1, 65536, 2.0f, "a", "b");)"),
            "%2000000000d %.*f %99999999999999999999s b");
  EXPECT_EQ(printed_by(R"(printf("%*d", -65535, 7);)"), '7' + std::string(65534, ' '));
}

TEST(Fuzz, DamagedPrintfFormatSparesTheCallsAroundIt) {
  const Kernel kernel(R"(
      kernel void k(constant char* format, constant char* text) {
        printf("<%d>", 1);
        printf(format, -5, (float4)1.5f, text, 8, 3, 2.5f, (uchar16)7, text, 'c', (long2)(LONG_MIN), text);
        printf("<%s>", text);
      })",
                      "-w");
  const Buffer<char> text{'e', 'n', 'd', '\0'};
  fuzz("%+05d|%#8.3v4hlg|%-10.2s|%*.*e|%v16hhx|%p|%c%%|% 20v2ld|%s|%n", 2000, [&](const std::string& format) {
    const Buffer<char> bytes(std::vector(format.c_str(), format.c_str() + format.size() + 1));
    testing::internal::CaptureStdout();
    kernel.run({.global = {1}}, bytes, text);
    EXPECT_THAT(testing::internal::GetCapturedStdout(),
                testing::AllOf(testing::StartsWith("<1>"), testing::EndsWith("<end>")));
  });
}

TEST(Printf, TextsMayBeChosenAtRunTime) {
  const std::string source = R"(kernel void k(int n) {
    constant char* words[] = {"zero", "one", "two"};
    printf(n > 1 ? "%s!%d" : "%d?%s", words[n] + 1, n);
  })";
  EXPECT_EQ(printed_by(source, {.global = {1}}, 2), "wo!2");
}

TEST(Printf, EachActiveWorkItemPrintsWholeLinesInItsOwnOrder) {
  const std::string source = R"(kernel void k() {
    const int id = get_global_id(0);
    for (int i = 0; i < id % 4; ++i) printf("%d %d\n", id, i);
  })";
  std::istringstream lines(printed_by(source, {.global = {1000}, .local = {50}}));
  std::vector<int> counts(1000);
  for (int id = 0, i = 0; lines >> id >> i;) EXPECT_EQ(i, counts.at(id)++);
  for (int id = 0; id < 1000; ++id) EXPECT_EQ(counts[id], id % 4);
}

TEST(Printf, FullBufferFailsCallsAndKeepsWholeLines) {
  const size_t line = 4000;
  const size_t calls = device_info<size_t>(CL_DEVICE_PRINTF_BUFFER_SIZE) / line + 100;
  const Buffer<int> failures{0};
  const std::string text = printed_by("kernel void k(global int* failures) { if (printf(\"%.1s\", \"" +
                                          std::string(line, 'x') + "\")) atomic_inc(failures); }",
                                      {.global = {calls}}, failures);
  EXPECT_GT(failures.read()[0], 0);
  EXPECT_THAT(text,
              testing::StartsWith(std::string(calls - failures.read()[0], 'x') + "\nweft: printf output is truncated"));
}

}  // namespace
}  // namespace weft::test
