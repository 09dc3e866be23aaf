#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Program object(const std::string& source, const std::string& options = "") {
  return compiled(from_source(source), options);
}

cl_program_binary_type type_of(cl_program program) {
  return info<cl_program_binary_type>(clGetProgramBuildInfo, program, device(), CL_PROGRAM_BINARY_TYPE);
}

const std::string caller = "int twice(int); extern constant int base;" + kernel_with("*out = twice(base);");
const std::string callee = "constant int base = 21; int twice(int x) { return 2 * x; }";

TEST(Link, ObjectsShareFunctionsAndConstants) { EXPECT_EQ(result_of(linked({object(caller), object(callee)})), 42); }

TEST(Link, LibrariesAndObjectsSurviveAsBinaries) {
  const Program library = from_binary(binary_of(linked({object(callee)}, "-create-library -enable-link-options")));
  const Program main = from_binary(binary_of(object(caller)));
  EXPECT_EQ(type_of(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(type_of(main), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  EXPECT_EQ(result_of(linked({library, main}, "-cl-fast-relaxed-math")), 42);
}

TEST(Link, StaticAndInlineFunctionsBelongToTheirOwnObject) {
  const Program first = object("static int a(void) { return 1; } inline int b(void) { return 10; } int other(void);" +
                               kernel_with("*out = a() + b() + other();"));
  const Program second = object(
      "static int a(void) { return 100; } inline int b(void) { return 1000; }"
      "int other(void) { return a() + b(); }");
  EXPECT_EQ(result_of(linked({first, second})), 1111);
}

TEST(Link, KernelCallsAKernelOfAnotherObject) {
  const Program first = object("kernel void add(global int*, int);" + kernel_with("add(out, 2); add(out, 3);"));
  const Program program = linked({first, object("kernel void add(global int* out, int n) { *out += n; }")});
  EXPECT_EQ(result_of(program), 5);
  EXPECT_EQ(info<size_t>(clGetProgramInfo, program.get(), CL_PROGRAM_NUM_KERNELS), 2);
}

TEST(Link, ObjectsMayHaveDifferentVersionsAndOptions) {
  EXPECT_EQ(result_of(linked({object(caller, "-cl-std=CL3.0 -g"), object(callee, "-cl-opt-disable")})), 42);
}

TEST(Link, RelaxedObjectDoesNotRelaxAStrictOne) {
  const Program strict = object(kernel_with("*out = as_int(as_float(*out + 4) * 0.5f);"));
  EXPECT_EQ(result_of(linked({strict, object(callee, "-cl-denorms-are-zero -cl-fast-relaxed-math")})), 2);
}

TEST(Link, FailureNamesTheSymbol) {
  const auto errors = [](const std::vector<cl_program>& inputs) {
    const BuildResult result = try_link(inputs);
    EXPECT_EQ(result.code, CL_LINK_PROGRAM_FAILURE);
    return result.log;
  };
  EXPECT_THAT(errors({object(caller)}), AllOf(HasSubstr("'twice'"), HasSubstr("'base'")));
  EXPECT_THAT(errors({object(caller), object(callee), object("int twice(int x) { return 0; }")}), HasSubstr("'twice'"));
  EXPECT_THAT(errors({object(caller), object("constant int base = 1; float twice(float x) { return x; }")}),
              AllOf(HasSubstr("'twice'"), HasSubstr("other types")));
}

TEST(Link, GivenHeadersComeBeforeTheDiskAndIncludeEachOther) {
  const ScratchFolder folder;
  write_file(folder.path() / "top.h", "#error the disk's copy\n");
  write_file(folder.path() / "disk.h", "#define DISK 4\n");
  const std::string source = "#include \"top.h\"\n#include <disk.h>" + kernel_with("*out = NEAR + DISK;");
  for (const int near : {1, 2}) {
    const Program program = compiled(from_source(source), "-I " + folder.path().string(),
                                     {{"top.h", "#include <lib/a.h>"},
                                      {"lib/a.h", "#include \"b.h\""},
                                      {"lib/b.h", "#define NEAR " + std::to_string(near)}});
    EXPECT_EQ(result_of(linked({program})), near + 4);
  }
}

TEST(Link, ObjectsBinaryCanBeBuiltAlone) {
  EXPECT_EQ(result_of(built(from_binary(binary_of(object(callee + caller))))), 42);
}

}  // namespace
}  // namespace weft::test
