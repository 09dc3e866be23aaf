// The smallest useful program: one work-item for each element.

#include "example.h"

const char* const source = R"(
kernel void add(global const float* a, global const float* b, global float* sum) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
})";

int main() {
  const size_t count = 1'000'000;
  const auto a = random_values<float>(count, 1000);
  const auto b = random_values<float>(count, 1000);
  const cl::Buffer sum(CL_MEM_WRITE_ONLY, count * sizeof(float));

  // With no local size given, the implementation chooses the work-groups.
  const cl::Program program(source, /*build=*/true);
  const double time = launch({program, "add"}, count, cl::NullRange, to_device(a), to_device(b), sum);

  std::vector<float> expected(count);
  for (size_t i = 0; i < count; ++i) expected[i] = a[i] + b[i];
  return report("sum of two vectors of a million floats", from_device<float>(sum) == expected, time);
}
