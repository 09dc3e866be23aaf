#pragma once

// What the examples share. They use Khronos's C++ bindings, whose default context and queue belong to the first
// device of the first platform. A call that fails throws.

#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

/// Whole numbers below `limit`. Sums of small ones are exact even as floats, so results can be compared with `==`.
template <class T>
std::vector<T> random_values(size_t count, unsigned limit) {
  static std::minstd_rand random;
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % limit);
  return values;
}

template <class T>
cl::Buffer to_device(const std::vector<T>& values) {
  return {CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), const_cast<T*>(values.data())};
}

template <class T>
std::vector<T> from_device(const cl::Buffer& buffer) {
  std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
  cl::enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
  return values;
}

/// Sets the kernel's arguments, runs it and returns the milliseconds that took. The first launch includes compiling.
template <class... Arguments>
double launch(cl::Kernel kernel, const cl::NDRange& global, const cl::NDRange& local, const Arguments&... arguments) {
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
  const auto start = std::chrono::steady_clock::now();
  cl::CommandQueue::getDefault().enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
  cl::finish();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Prints the verdict and returns the program's exit status.
inline int report(const char* what, bool correct, double milliseconds) {
  std::printf("%-52s %s %8.2f ms on %s\n", what, correct ? "correct" : "WRONG  ", milliseconds,
              cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>().c_str());
  return correct ? 0 : 1;
}
