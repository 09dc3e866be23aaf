// A one-dimensional filter. Its weights sit in constant memory, and its length is a build option.

#include "example.h"

const char* const source = R"(
kernel void filter(global const float* signal, constant float* weights, global float* out) {
  size_t i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < TAPS; k++) sum += weights[k] * signal[i + k];
  out[i] = sum;
})";

int main() {
  const size_t count = 500'000, taps = 31;
  const auto signal = random_values<float>(count + taps - 1, 256);
  const auto weights = random_values<float>(taps, 16);
  const cl::Buffer out(CL_MEM_WRITE_ONLY, count * sizeof(float));

  const cl::Program program(source);
  program.build(("-D TAPS=" + std::to_string(taps)).c_str());
  const double time = launch({program, "filter"}, count, cl::NullRange, to_device(signal), to_device(weights), out);

  std::vector<float> expected(count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t k = 0; k < taps; ++k) expected[i] += weights[k] * signal[i + k];
  }
  return report("31-tap filter of 500,000 samples", from_device<float>(out) == expected, time);
}
