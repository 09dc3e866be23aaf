// Three kernels on an out-of-order queue. Events say what must wait for what, and tell how long each step ran.
//
//   square --+
//            +-- subtract
//   twice  --+

#include "example.h"

const char* const source = R"(
kernel void square(global const int* in, global int* out) { size_t i = get_global_id(0); out[i] = in[i] * in[i]; }
kernel void twice(global const int* in, global int* out) { size_t i = get_global_id(0); out[i] = 2 * in[i]; }
kernel void subtract(global const int* in, global int* out) { size_t i = get_global_id(0); out[i] -= in[i]; })";

double milliseconds(const cl::Event& event) {
  return 1e-6 * static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                    event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

int main() {
  const size_t count = 1'000'000, size = count * sizeof(int);
  const auto values = random_values<int>(count, 10'000);
  const cl::Buffer in = to_device(values), squares(CL_MEM_READ_WRITE, size), doubles(CL_MEM_READ_WRITE, size);
  const cl::Program program(source, /*build=*/true);
  const cl::CommandQueue queue(cl::QueueProperties::OutOfOrder | cl::QueueProperties::Profiling);

  const auto step = [&](const char* name, const cl::Buffer& from, const cl::Buffer& to,
                        const std::vector<cl::Event>& after) {
    cl::Kernel kernel(program, name);
    kernel.setArg(0, from);
    kernel.setArg(1, to);
    cl::Event done;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, count, cl::NullRange, &after, &done);
    return done;
  };
  const cl::Event squared = step("square", in, squares, {});
  const cl::Event doubled = step("twice", in, doubles, {});
  const cl::Event subtracted = step("subtract", doubles, squares, {squared, doubled});
  subtracted.wait();

  std::vector<int> expected = values;
  for (int& x : expected) x *= x - 2;
  return report("pipeline of three kernels", from_device<int>(squares) == expected,
                milliseconds(squared) + milliseconds(doubled) + milliseconds(subtracted));
}
