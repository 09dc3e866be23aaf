#include <unistd.h>

#include "tools/tool.h"

namespace weft::test {
namespace {

const std::string source = R"(
int twice(int value) {
  return 2 * value;
}
kernel void mirror(global int* data, int bias) {
  local int tile[4];
  const int id = get_local_id(0);
  int pair[2] = {id, twice(data[id])};
  tile[id] = pair[1];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[id] = tile[3 - id] + bias;
})";

void run_mirror(const std::string& options) {
  const Buffer<int> data{10, 20, 30, 40};
  Kernel(source, options).run({.global = {4}, .local = {4}}, data, 7);
  EXPECT_EQ(data.read(), (std::vector{87, 67, 47, 27}));
}

TEST(Gdb, StopsOnASourceLineAndPrintsVariables) {
  if (in_child()) return run_mirror("-g -cl-opt-disable");
  Words command{"run", "gdb", "-nx", "-batch"};
  for (const char* order :
       {"set breakpoint pending on", "break twice", "run", "backtrace 2", "delete", "break mirror.cl:11 if id == 2",
        "continue", "print pair", "print tile", "print data[2] + bias", "delete", "continue"}) {
    command.insert(command.end(), {"-ex", order});
  }
  command.emplace_back("--args");
  const Outcome outcome = rerun_under(command);
  for (const char* text : {"twice (value=10)", "#1  mirror (data=", "11\t  data[id] = tile[3 - id] + bias;",
                           "$1 = {2, 60}", "$2 = {20, 40, 60, 80}", "$3 = 37", "[  PASSED  ]"}) {
    EXPECT_THAT(outcome.output, HasSubstr(text)) << outcome.errors;
  }
}

TEST(Perf, MapNamesExecutableCodeAfterItsKernel) {
  if (!in_child()) {
    EXPECT_EQ(rerun_under({"run"}, {{"WEFT_PERF_MAP", "1"}}).status, 0);
    return;
  }
  run_mirror("");
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  EXPECT_THAT(read_file(path), testing::MatchesRegex("([0-9a-f]{8,} [0-9a-f]+ mirror\n)+"));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace weft::test
