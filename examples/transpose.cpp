// A two-dimensional range, rounded up to whole work-groups, with a bounds test in the kernel.

#include "example.h"

const char* const source = R"(
kernel void transpose(global const int* in, global int* out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
})";

size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

int main() {
  constexpr size_t width = 1000, height = 700;
  const auto in = random_values<int>(width * height, 1'000'000);
  const cl::Buffer out(CL_MEM_WRITE_ONLY, in.size() * sizeof(int));

  const cl::Program program(source, /*build=*/true);
  const double time = launch({program, "transpose"}, {round_up(width, 16), round_up(height, 16)}, {16, 16},
                             to_device(in), out, cl_int{width}, cl_int{height});

  std::vector<int> expected(in.size());
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) expected[x * height + y] = in[y * width + x];
  }
  return report("transpose of a 1000 x 700 matrix", from_device<int>(out) == expected, time);
}
