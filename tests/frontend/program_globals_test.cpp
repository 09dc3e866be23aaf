#include "frontend/programs.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

TEST(ProgramGlobals, KeepTheirValuesBetweenLaunchesAndKernels) {
  const std::string source =
      "global int counter = 5; global long zeros[1000];"
      "kernel void add() { counter += 10; zeros[999] += 100; }" +
      kernel_with("static global int calls; *out = counter + zeros[999] + zeros[0] + ++calls;");
  const Program program = build(source, "-cl-std=CL2.0");
  EXPECT_EQ(result_of(program), 6);
  Kernel(program, "add").run({.global = {1}});
  EXPECT_EQ(result_of(program), 117);
  EXPECT_GE(info<size_t>(clGetProgramBuildInfo, program.get(), device(), CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE),
            8008);
  EXPECT_EQ(result_of(source, "-cl-std=CL2.0"), 6) << "each program has its own";
}

TEST(ProgramGlobals, PointersInInitialValuesReachTheirTargets) {
  const Program program = build(R"(
      typedef struct Node { char tag; global struct Node* next; constant char* name; int values[3]; } Node;
      constant char text[] = "abc";
      global Node nodes[2] = {{1, &nodes[1], text + 1, {1, 2, 3}}, {2, nodes, "xyz"}};
      global int* constant fixed = &nodes[0].values[2];
      int* global anywhere = &nodes[0].values[1];)" +
                                    kernel_with(R"(
      *fixed += 10;
      out[0] = nodes[0].next->tag; out[1] = nodes[0].next->next->values[2]; out[2] = *nodes[0].name;
      out[3] = nodes[1].name[2]; out[4] = nodes[0].name - text; out[5] = *anywhere;)"),
                                "-cl-std=CL3.0");
  EXPECT_THAT(results_of(program, 6), ElementsAre(2, 13, 'b', 'z', 1, 2));
}

TEST(ProgramGlobals, AreAlignedAsDeclared) {
  EXPECT_EQ(
      result_of(
          "global char a = 1; global long16 b = 2; global char c = 3; global char d __attribute__((aligned(64)));" +
              kernel_with("*out = a + b.s7 + c + (size_t)&b % 128 + (size_t)&d % 64;"),
          "-cl-std=CL2.0"),
      6);
}

TEST(ProgramGlobals, AreSharedByLinkedObjects) {
  const Program first = compiled(
      from_source("extern global int total; void add(void);" + kernel_with("add(); *out = total;")), "-cl-std=CL2.0");
  const Program second = compiled(from_source("global int total = 3; void add(void) { total += 4; }"), "-cl-std=CL2.0");
  EXPECT_EQ(result_of(linked({first, second})), 7);
}

TEST(ProgramGlobals, CxxConstructorsRunOnceAndInOrder) {
  const Program program =
      build(R"(
      int made;
      struct Numbered { int number; Numbered() : number(++made) {} ~Numbered() { made = -1; } };
      Numbered first, second;)" +
                kernel_with("static Numbered late; *out = 100 * first.number + 10 * second.number + late.number;"),
            "-cl-std=CLC++");
  EXPECT_EQ(result_of(program), 123);
  EXPECT_EQ(result_of(program), 123);
}

TEST(ProgramGlobals, InitialiserIsNotAmongTheKernels) {
  const Program program = build("global int value = 1;" + kernel_with("*out = value;"), "-cl-std=CL2.0");
  EXPECT_EQ(info<std::string>(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES), "k");
}

}  // namespace
}  // namespace weft::test
