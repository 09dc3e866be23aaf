#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

const std::filesystem::path samples = WEFT_SOURCE_DIR "/tests/frontend/binaries";

std::string fresh_sample() { return binary_of(build(read_file(samples / "sample.cl"), "-cl-std=CL3.0")); }

void expect_behaves_as_sample(const std::string& binary) {
  const Program program = built(from_binary(binary));
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES), "k;mirror");
  EXPECT_EQ(result_of(program), 101);
  EXPECT_EQ(result_of(program), 102);

  struct Line {
    cl_char scale;
    cl_float offset;
  };
  for (const size_t group : {1, 3, 6}) {
    const Buffer<int> data{10, 20, 30, 40, 50, 60};
    Kernel(program, "mirror").run({.global = {6}, .local = {group}}, data, Local{4 * group}, Line{2, 1.5F});
    std::vector<int> expected;
    for (size_t i = 0; i < 6; ++i) {
      const size_t other = group - 1 - i % group;
      expected.push_back(static_cast<int>(1 + 2 * (10 * (i - i % group + other + 1) + (other % 4) * (other % 4))));
    }
    EXPECT_EQ(data.read(), expected);
  }
}

TEST(Binary, StoredSampleOfEachFormatVersionRuns) {
  for (const char* name : {"version_1.bin", "version_2.bin"}) expect_behaves_as_sample(read_file(samples / name));
}

TEST(Binary, OfVersion1HasItsCompilerBuiltinsLowered) {
  const std::string stored = read_file(samples / "version_1_builtins.bin");
  EXPECT_EQ(result_of(built(from_binary(stored))), 2718);
  EXPECT_EQ(result_of(built(from_binary(binary_of(from_binary(stored))))), 2718);
}

TEST(Binary, OfVersion1FailsToBuildIfItCannotRun) {
  const Program program = from_binary(read_file(samples / "version_1_unsupported.bin"));
  EXPECT_EQ(build_code(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(log_of(program), testing::HasSubstr("'k' uses a floating-point type wider than double"));
}

TEST(Binary, RunsInAnotherProcessWithoutTheCache) {
  if (in_child()) return expect_behaves_as_sample(read_file(std::getenv("BINARY")));
  const ScratchFolder folder;
  write_file(folder.path() / "program", fresh_sample());
  const Outcome child = rerun({{"BINARY", folder.path() / "program"}, {"WEFT_CACHE_DIR", "off"}});
  EXPECT_EQ(child.status, 0) << child;
}

TEST(Binary, OfALoadedProgramIsTheSameBinary) {
  const std::string binary = fresh_sample();
  EXPECT_TRUE(binary_of(built(from_binary(binary), "-cl-std=CL3.0 -DIGNORED")) == binary);
}

TEST(Binary, TakesOptionsWhenItIsBuilt) {
  EXPECT_EQ(result_of(built(from_binary(fresh_sample()), "-cl-opt-disable")), 101);
  EXPECT_EQ(build_code(from_binary(fresh_sample()), "-no-such-option"), CL_INVALID_BUILD_OPTIONS);
}

TEST(Binary, EveryTruncationAndEveryChangedByteIsInvalid) {
  const std::string binary = fresh_sample();
  for (size_t at = 0; at < binary.size(); ++at) {
    std::string changed = binary;
    changed[at] = static_cast<char>(~changed[at]);
    ASSERT_EQ(try_load_binary(changed).code, CL_INVALID_BINARY) << at;
    ASSERT_EQ(try_load_binary(binary.substr(0, std::max<size_t>(at, 1))).code, CL_INVALID_BINARY) << at;
  }
  EXPECT_EQ(try_load_binary(binary + '\0').code, CL_INVALID_BINARY);
}

TEST(Binary, OtherFormatsAreInvalid) {
  EXPECT_EQ(try_load_binary("\177ELF\2\1\1").code, CL_INVALID_BINARY);
  EXPECT_EQ(try_load_binary(kernel_with("")).code, CL_INVALID_BINARY);
}

TEST(Fuzz, DamagedBinaryIsInvalidOrUnharmed) {
  const std::string binary = fresh_sample();
  fuzz(binary, 2000, [&](const std::string& damaged) {
    const BuildResult result = try_load_binary(damaged);
    EXPECT_TRUE(result.code == CL_INVALID_BINARY || binary_of(result.program) == binary);
  });
}

}  // namespace
}  // namespace weft::test
