// One context holds the CPU and a GPU. A buffer passes from a kernel on one to a kernel on the other and back, ordered
// by events; the implementation moves the bytes. Without a GPU, the CPU takes both parts.

#include "example.h"

const char* const source = R"(
kernel void number(global uint* values) { values[get_global_id(0)] = get_global_id(0); }

kernel void scramble(global uint* values) {
  uint x = values[get_global_id(0)];
  for (int i = 0; i < 64; i++) x = x * 1664525 + 1013904223;
  values[get_global_id(0)] = x;
}

kernel void count_large(global const uint* values, global uint* count) {
  if (values[get_global_id(0)] >= 0xffff0000) atomic_inc(count);
})";

int main() {
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  std::vector<cl::Device> devices = context.getInfo<CL_CONTEXT_DEVICES>();
  const auto queue_on = [&](cl_device_type type) {
    for (const cl::Device& device : devices) {
      if (device.getInfo<CL_DEVICE_TYPE>() & type) return cl::CommandQueue(context, device);
    }
    return cl::CommandQueue(context, devices[0]);
  };
  cl::CommandQueue cpu = queue_on(CL_DEVICE_TYPE_CPU), gpu = queue_on(CL_DEVICE_TYPE_GPU);

  const cl_uint size = 1 << 20;
  cl_uint count = 0;
  const cl::Buffer values(context, CL_MEM_READ_WRITE, size * sizeof(cl_uint));
  const cl::Buffer counter(context, CL_MEM_COPY_HOST_PTR, sizeof count, &count);
  const cl::Program program(context, source, /*build=*/true);
  cl::KernelFunctor<cl::Buffer> number(program, "number"), scramble(program, "scramble");
  cl::KernelFunctor<cl::Buffer, cl::Buffer> count_large(program, "count_large");

  const auto start = std::chrono::steady_clock::now();
  const cl::Event numbered = number(cl::EnqueueArgs(cpu, size), values);
  const cl::Event scrambled = scramble(cl::EnqueueArgs(gpu, numbered, size), values);
  count_large(cl::EnqueueArgs(cpu, scrambled, size), values, counter);
  gpu.flush();
  cpu.enqueueReadBuffer(counter, CL_TRUE, 0, sizeof count, &count);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  cl_uint expected = 0;
  for (cl_uint i = 0; i < size; ++i) {
    cl_uint x = i;
    for (int step = 0; step < 64; ++step) x = x * 1664525 + 1013904223;
    expected += x >= 0xffff0000 ? 1 : 0;
  }
  const std::string middle = gpu.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_NAME>();
  return report(("from the CPU to " + middle + " and back").c_str(), count == expected, time.count());
}
