// A 5 x 5 convolution of an 8-bit picture. Beyond the edge, the nearest pixel counts.

#include <algorithm>

#include "example.h"

const char* const source = R"(
kernel void convolve(global const uchar* in, constant int* weights, global int* out) {
  int x = get_global_id(0), y = get_global_id(1);
  int width = get_global_size(0), height = get_global_size(1);
  int sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      sum += weights[(2 - dy) * 5 + 2 - dx] * in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
  out[y * width + x] = sum;
})";

constexpr int width = 640, height = 480;

int expected_at(const std::vector<cl_uchar>& in, const std::vector<int>& weights, int x, int y) {
  int sum = 0;
  for (int k = 0; k < 25; ++k) {
    sum += weights[k] * in[std::clamp(y + 2 - k / 5, 0, height - 1) * width + std::clamp(x + 2 - k % 5, 0, width - 1)];
  }
  return sum;
}

int main() {
  const auto in = random_values<cl_uchar>(size_t{width} * height, 256);
  const auto weights = random_values<int>(25, 10);
  const cl::Buffer out(CL_MEM_WRITE_ONLY, in.size() * sizeof(int));

  const cl::Program program(source, /*build=*/true);
  const double time =
      launch({program, "convolve"}, {width, height}, cl::NullRange, to_device(in), to_device(weights), out);

  std::vector<int> expected(in.size());
  for (int i = 0; i < width * height; ++i) expected[i] = expected_at(in, weights, i % width, i / width);
  return report("5 x 5 convolution of a 640 x 480 picture", from_device<int>(out) == expected, time);
}
