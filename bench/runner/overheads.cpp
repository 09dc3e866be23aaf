#include <unistd.h>

#include <fstream>

#include "runner.h"

namespace bench {

void time_overheads(const Session& session) {
  const cl::Context& context = session.context;
  const cl::CommandQueue& queue = session.queue;
  std::vector<int> host(1024, 1);
  const size_t size = host.size() * sizeof(int);
  const cl::Buffer buffer(context, CL_MEM_COPY_HOST_PTR, size, host.data());
  cl::Kernel kernel = build_increment(context);
  kernel.setArg(0, buffer);
  int expected = 1;
  const auto enqueue = [&] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, host.size());
    ++expected;
  };
  const auto read = [&] { queue.enqueueReadBuffer(buffer, CL_TRUE, 0, size, host.data()); };

  enqueue();
  read();
  std::cout << "start_to_result " << now() - session.process_start << '\n';
  std::cout << "launch_and_finish " << median_seconds([&] {
    enqueue();
    queue.finish();
  }) << '\n';
  std::cout << "launch_in_batch " << median_seconds([&] {
                                       for (int i = 0; i < 1000; ++i) enqueue();
                                       queue.finish();
                                     }) / 1000
            << '\n';
  read();
  std::cout << "write_launch_read " << median_seconds([&] {
    queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, size, host.data());
    enqueue();
    read();
  }) << '\n';
  Bytes large(64 << 20, 1);
  std::cout << "create_write_read_64MiB " << median_seconds([&] {
    const cl::Buffer fresh(context, CL_MEM_READ_WRITE, large.size());
    queue.enqueueWriteBuffer(fresh, CL_TRUE, 0, large.size(), large.data());
    queue.enqueueReadBuffer(fresh, CL_TRUE, 0, large.size(), large.data());
  }) << '\n';
  std::cout << "error " << host.size() - std::ranges::count(host, expected) << '\n';
}

size_t resident_bytes() {
  size_t mapped_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

void measure_memory(const Session& session) {
  int value = 1;
  const cl::Buffer buffer(session.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  cl::Kernel kernel = build_increment(session.context);
  kernel.setArg(0, buffer);
  session.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
  session.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
  std::cout << "memory " << resident_bytes() << "\nerror " << std::abs(value - 2) << '\n';
}

}  // namespace bench
