// Each work-item jumps ahead to its own part of one random sequence, which is that of std::minstd_rand.

#include "example.h"

const char* const source = R"(
uint times(uint a, uint b) { return (ulong)a * b % 2147483647; }

kernel void generate(uint seed, uint each, global uint* numbers) {
  uint first = get_global_id(0) * each;
  uint state = seed;  // Becomes seed * 48271^first, by repeated squaring.
  for (uint steps = first, factor = 48271; steps != 0; steps /= 2, factor = times(factor, factor))
    if (steps % 2) state = times(state, factor);
  for (uint i = 0; i < each; i++) numbers[first + i] = state = times(state, 48271);
})";

int main() {
  const size_t work_items = 10'000;
  const cl_uint seed = 2024, each = 100;
  const cl::Buffer numbers(CL_MEM_WRITE_ONLY, work_items * each * sizeof(cl_uint));

  const cl::Program program(source, /*build=*/true);
  const double time = launch({program, "generate"}, work_items, cl::NullRange, seed, each, numbers);

  std::minstd_rand random(seed);
  std::vector<cl_uint> expected(work_items * each);
  for (cl_uint& number : expected) number = random();
  return report("a million random numbers", from_device<cl_uint>(numbers) == expected, time);
}
