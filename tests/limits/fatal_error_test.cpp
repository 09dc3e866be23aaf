// What a fatal error in the compiler leaves behind.
#include <thread>

#include "caps.h"
#include "support/text.h"

namespace weft::test {
namespace {

bool has_compiler_thread() {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc/self/task"),
                             [](const auto& task) { return read_file(task.path() / "comm") == "weft-compiler\n"; });
}

TEST(FatalCompilerError, EndsTheThreadThatMetIt) {
  CONTINUE_IN_CHILD({"WEFT_CACHE_DIR", "off"});
  std::string source = "#define A0 1,\n";
  for (int i = 0; i < 23; ++i) source += concat("#define A", i + 1, " A", i, " A", i, '\n');
  build(add_source);
  {
    const Caps caps(16 << 20);
    EXPECT_THAT(try_build(source + "constant char table[] = {A23};").log, testing::HasSubstr("the compiler failed"));
  }
  for (int attempt = 0; attempt < 3000 && has_compiler_thread(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_FALSE(has_compiler_thread());
}

}  // namespace
}  // namespace weft::test
