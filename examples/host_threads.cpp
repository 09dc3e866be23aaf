// Threads may share a context and a program. Each makes its own kernel object, because a kernel holds its arguments.

#include <atomic>
#include <thread>

#include "example.h"

const char* const source = "kernel void add(global int* data, int step) { data[get_global_id(0)] += step; }";

bool add_many_times(const cl::Program& program, int step) {
  const size_t count = 10'000;
  const int launches = 100;
  const cl::Buffer data = to_device(std::vector<int>(count));
  const cl::CommandQueue queue(cl::Context::getDefault());
  cl::Kernel kernel(program, "add");
  kernel.setArg(0, data);
  kernel.setArg(1, step);
  for (int i = 0; i < launches; ++i) queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
  queue.finish();
  return from_device<int>(data) == std::vector<int>(count, launches * step);
}

int main() {
  const cl::Program program(source, /*build=*/true);
  std::atomic<int> correct = 0;

  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> threads;
  for (int step = 1; step <= 4; ++step) {
    threads.emplace_back([&, step] { correct += add_many_times(program, step) ? 1 : 0; });
  }
  for (std::thread& thread : threads) thread.join();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  return report("four host threads, 100 launches each", correct == 4, time.count());
}
