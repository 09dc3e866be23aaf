// What docs/tutorial.md says of its kernels.
#include "tool.h"

namespace weft::test {
namespace {

std::string tutorial_kernel(const std::string& name) { return read_file(WEFT_SOURCE_DIR "/examples/tutorial/" + name); }

Outcome check_product(const std::string& source) {
  const ScratchFile file("multiply.cl", source);
  return run_weft({"check", build_folder() / "examples/tutorial/multiply", file.path, "30"});
}

TEST(Tutorial, FirstKernelLeavesTheMatrixUntilItIsGuarded) {
  std::string source = tutorial_kernel("first.cl");
  EXPECT_THAT(check_product(source).errors, HasSubstr("out-of-bounds in kernel multiply, line 5"));
  source.insert(source.find("float sum"), "if (row >= n || column >= n) return;");
  const Outcome guarded = check_product(source);
  EXPECT_EQ(guarded.status, 0) << guarded;
}

TEST(Tutorial, TiledKernelRacesWithoutItsSecondBarrier) {
  std::string source = tutorial_kernel("tiled.cl");
  const Outcome whole = check_product(source);
  EXPECT_EQ(whole.status, 0) << whole;
  source.insert(source.rfind("barrier"), "// ");
  EXPECT_THAT(check_product(source).errors, HasSubstr("data-race in kernel multiply, line 7"));
}

}  // namespace
}  // namespace weft::test
