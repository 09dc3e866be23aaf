#include <unistd.h>

#include "tools/tool.h"

namespace weft::test {
namespace {

TEST(PerfMap, EscapesAKernelNameFromSpirv) {
  if (!in_child()) {
    const Outcome child = rerun({{"WEFT_PERF_MAP", "1"}, {"WEFT_DEVICE", "cpu"}, {"WEFT_TEST_CHILD", "0"}});
    EXPECT_EQ(child.status, 0) << child;
    return;
  }
  const std::string placeholder = "abcdefg", name = "a\n\x1b[2Jb";
  const ScratchFile file("k.cl", "kernel void " + placeholder + "(global int* a) { *a = 1; }");
  std::string spirv = run_weft({"compile", file.path, "--emit", "spirv", "-o", "-"}).output;
  for (size_t at = 0; (at = spirv.find(placeholder, at)) != std::string::npos;) spirv.replace(at, name.size(), name);
  const auto program = create(clCreateProgramWithIL, context(), spirv.data(), spirv.size());
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  Kernel(program, name).run({.global = {1}}, Buffer<int>(1));

  const std::string map_path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const std::string map = read_file(map_path);
  std::filesystem::remove(map_path);
  EXPECT_THAT(map, HasSubstr("a\\n\\u{1b}[2Jb"));
}

}  // namespace
}  // namespace weft::test
