// A work-group shares blocks of both matrices through local memory, and meets at barriers.

#include "example.h"

const char* const source = R"(
kernel void multiply(global const float* a, global const float* b, global float* c, int n) {
  local float a_block[16][16], b_block[16][16];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a_block[y][x] = a[row * n + start + x];
    b_block[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);  // The blocks are complete.
    for (int k = 0; k < 16; k++) sum += a_block[y][k] * b_block[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);  // Everyone has finished with them.
  }
  c[row * n + column] = sum;
})";

int main() {
  constexpr size_t n = 384;
  const auto a = random_values<float>(n * n, 10);
  const auto b = random_values<float>(n * n, 10);
  const cl::Buffer c(CL_MEM_WRITE_ONLY, n * n * sizeof(float));

  const cl::Program program(source, /*build=*/true);
  const double time = launch({program, "multiply"}, {n, n}, {16, 16}, to_device(a), to_device(b), c, cl_int{n});

  std::vector<float> expected(n * n);
  for (size_t row = 0; row < n; ++row) {
    for (size_t k = 0; k < n; ++k) {
      for (size_t column = 0; column < n; ++column) expected[row * n + column] += a[row * n + k] * b[k * n + column];
    }
  }
  return report("product of two 384 x 384 matrices", from_device<float>(c) == expected, time);
}
