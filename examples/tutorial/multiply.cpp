// multiply FILE N: multiplies two N x N matrices 20 times with the kernel `multiply` in FILE. See docs/tutorial.md.

#include <fstream>
#include <iostream>
#include <sstream>

#include "../example.h"

int main(int argc, char** argv) try {
  std::ifstream file(argc == 3 ? argv[1] : "");
  if (!file) throw std::runtime_error("usage: multiply FILE N");
  std::ostringstream source;
  source << file.rdbuf();
  const size_t n = std::stoul(argv[2]);

  const auto a = random_values<float>(n * n, 10);
  const auto b = random_values<float>(n * n, 10);
  const cl::Buffer a_buffer = to_device(a), b_buffer = to_device(b), c(CL_MEM_WRITE_ONLY, n * n * sizeof(float));

  // The range must be a whole number of work-groups, so it may reach past the matrix.
  const size_t side = (n + 15) / 16 * 16;
  const cl::Kernel kernel(cl::Program(source.str(), /*build=*/true), "multiply");
  double time = 0;
  for (int i = 0; i < 20; ++i) time = launch(kernel, {side, side}, {16, 16}, a_buffer, b_buffer, c, cl_int(n));

  std::vector<float> expected(n * n);
  for (size_t i = 0; i < n * n; ++i) {
    for (size_t column = 0; column < n; ++column) expected[i / n * n + column] += a[i] * b[i % n * n + column];
  }
  return report("the last of 20 products", from_device<float>(c) == expected, time);
} catch (const cl::BuildError& error) {
  std::cerr << error.getBuildLog().at(0).second;
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
