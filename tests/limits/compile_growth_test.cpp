// Kernels whose compile time could grow with the square or the cube of their length.
#include <format>

#include "caps.h"
#include "support/process.h"

namespace weft::test {
namespace {

/// Over ten times what either kernel needs.
constexpr rlim_t processor_seconds = 15;
constexpr rlim_t memory_bytes = rlim_t{8} << 30;
constexpr size_t growth_item_count = 32768;

/// Runs the statements on a buffer of zeros, and returns the first work-item's `value`, which starts as 1.
int run_statements(const std::string& statements) {
  const Buffer<int> data(growth_item_count), out(growth_item_count);
  const Caps caps(memory_bytes, processor_seconds);
  Kernel(std::format(R"(kernel void run(global const int* data, global int* out) {{
    int index = get_global_id(0), value = data[index] + 1;
    {}
    out[index] = value;
  }})",
                     statements))
      .run({{growth_item_count}, {64}}, data, out);
  return out.read()[0];
}

TEST(CompileGrowth, ThousandsOfDependentLoadsStayWithinTheLimit) {
  CONTINUE_IN_CHILD();
  std::string statements;
  for (int index = 0; index < 5000; ++index) statements += "value += data[value];\n";
  EXPECT_EQ(run_statements(statements), 1);
}

TEST(CompileGrowth, HundredsOfConditionalPrintfCallsStayWithinTheLimit) {
  CONTINUE_IN_CHILD();
  std::string statements;
  for (int index = 2; index < 500; ++index)
    statements += std::format("if (value == {0}) printf(\"check {0} failed at %d\", index);\n", index);
  EXPECT_EQ(run_statements(statements), 1);
}

}  // namespace
}  // namespace weft::test
