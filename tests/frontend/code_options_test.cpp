// Build options that change the generated code and not the results.
#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

/// Whether the binary's IR lets a device approximate a division or a square root, as Clang reads that IR.
bool allows_approximation(cl_program program) {
  constexpr size_t checksum_size = 32;
  const std::string binary = binary_of(program);
  const size_t start = binary.find("BC\xC0\xDE");
  const ScratchFolder directory;
  write_file(directory.path() / "code.bc", binary.substr(start, binary.size() - checksum_size - start));
  const Outcome clang =
      run_process({WEFT_CLANG, "--target=spir64", "-S", "-emit-llvm", directory.path() / "code.bc", "-o", "-"});
  EXPECT_THAT(clang.output, testing::HasSubstr("fdiv float")) << clang;
  return clang.output.contains("!fpmath");
}

TEST(Options, CorrectlyRoundedDivisionAppliesToSourceBinaryAndLink) {
  const std::string source = "kernel void k(global float* data) { data[0] = sqrt(data[1]) / data[2]; }";
  const std::string option = "-cl-fp32-correctly-rounded-divide-sqrt";
  const std::string binary = binary_of(build(source));
  const Program object = compiled(from_source(source));
  EXPECT_TRUE(allows_approximation(built(from_binary(binary))));
  EXPECT_TRUE(allows_approximation(linked({object})));
  EXPECT_FALSE(allows_approximation(build(source, option)));
  EXPECT_FALSE(allows_approximation(built(from_binary(binary), option)));
  EXPECT_FALSE(allows_approximation(built(from_binary(binary_of(object)), option)));
  EXPECT_FALSE(allows_approximation(linked({object}, option)));
}

TEST(Options, DebugInformationKeepsOptimisation) {
  if (in_child()) {
    EXPECT_EQ(value_of("3", std::getenv("OPTIONS")), 3);
    return;
  }
  const auto get_log = [](const char* options) {
    const Outcome child = rerun({{"OPTIONS", options}, {"WEFT_LOG", "1"}, {"WEFT_CACHE_DIR", "off"}});
    EXPECT_EQ(child.status, 0) << child;
    return child.errors;
  };
  EXPECT_THAT(get_log("-g"), testing::Not(testing::HasSubstr("plain=1")));
  EXPECT_THAT(get_log("-g -cl-opt-disable"), testing::HasSubstr("plain=1"));
}

}  // namespace
}  // namespace weft::test
