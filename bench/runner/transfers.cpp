#include <CL/cl_ext.h>

#include <cstring>
#include <numeric>

#include "runner.h"

namespace bench {
namespace {

using Words = std::vector<cl_uint>;

void check(cl_int code) {
  if (code != CL_SUCCESS) throw cl::Error(code, "a transfer");
}

/// One line of the table: a square of 32-bit words to move. `source` holds `host`, and `target` starts as zeros.
struct Transfer : Session {
  std::string name;
  size_t side;
  size_t count = side * side;
  size_t size = count * sizeof(cl_uint);
  Words host = numbered(count);
  Words back = Words(count);
  cl::Buffer source{context, CL_MEM_COPY_HOST_PTR, size, host.data()};
  cl::Buffer target{context, CL_MEM_COPY_HOST_PTR, size, back.data()};

  static Words numbered(size_t count) {
    Words words(count);
    std::iota(words.begin(), words.end(), 1);
    return words;
  }

  void time(const Step& enqueue) const {
    const auto step = [&] {
      enqueue();
      queue.finish();
    };
    std::cout << name << ' ' << median_seconds(step, 0.08) << '\n';
  }

  bool target_holds(const Words& expected) {
    queue.enqueueReadBuffer(target, CL_TRUE, 0, size, back.data());
    return back == expected;
  }
};

// Each job times its line, if the device has the feature, and returns whether the data arrived.

bool write_buffer(Transfer& t) {
  t.time([&] { t.queue.enqueueWriteBuffer(t.target, CL_FALSE, 0, t.size, t.host.data()); });
  return t.target_holds(t.host);
}

bool read_buffer(Transfer& t) {
  t.time([&] { t.queue.enqueueReadBuffer(t.source, CL_TRUE, 0, t.size, t.back.data()); });
  return t.back == t.host;
}

bool fill_buffer(Transfer& t) {
  const cl_uint pattern = 0x01020304;
  t.time([&] { t.queue.enqueueFillBuffer(t.target, pattern, 0, t.size); });
  return t.target_holds(Words(t.count, pattern));
}

bool copy_buffer(Transfer& t) {
  t.time([&] { t.queue.enqueueCopyBuffer(t.source, t.target, 0, 0, t.size); });
  return t.target_holds(t.host);
}

/// Moves everything but the last column and row one step right and down.
bool copy_rectangle(Transfer& t) {
  const size_t word = sizeof(cl_uint), pitch = t.side * word;
  t.time([&] {
    t.queue.enqueueCopyBufferRect(t.source, t.target, {0, 0, 0}, {word, 1, 0}, {pitch - word, t.side - 1, 1}, pitch, 0,
                                  pitch, 0);
  });
  Words expected(t.count);
  for (size_t i = t.side; i < t.count; ++i) expected[i] = i % t.side == 0 ? 0 : t.host[i - t.side - 1];
  return t.target_holds(expected);
}

bool map_buffer(Transfer& t) {
  t.time([&] {
    void* mapped = t.queue.enqueueMapBuffer(t.target, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, t.size);
    std::memcpy(mapped, t.host.data(), t.size);
    t.queue.enqueueUnmapMemObject(t.target, mapped);
  });
  return t.target_holds(t.host);
}

cl::Image2D make_image(const Transfer& t) {
  return {t.context, CL_MEM_READ_WRITE, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), t.side, t.side};
}

bool image_write_read(Transfer& t) {
  const cl::Image2D image = make_image(t);
  t.time([&] {
    t.queue.enqueueWriteImage(image, CL_FALSE, {0, 0, 0}, {t.side, t.side, 1}, 0, 0, t.host.data());
    t.queue.enqueueReadImage(image, CL_TRUE, {0, 0, 0}, {t.side, t.side, 1}, 0, 0, t.back.data());
  });
  return t.back == t.host;
}

bool image_via_buffers(Transfer& t) {
  const cl::Image2D image = make_image(t);
  t.time([&] {
    t.queue.enqueueCopyBufferToImage(t.source, image, 0, {0, 0, 0}, {t.side, t.side, 1});
    t.queue.enqueueCopyImageToBuffer(image, t.target, {0, 0, 0}, {t.side, t.side, 1}, 0);
  });
  return t.target_holds(t.host);
}

/// Times `enqueue` on a coarse-grained allocation, which must end up as `expected`.
bool time_shared(Transfer& t, const Words& expected, const std::function<void(void*)>& enqueue) {
  void* shared = clSVMAlloc(t.context(), CL_MEM_READ_WRITE, t.size, 0);
  if (shared == nullptr) return true;
  t.time([&] { enqueue(shared); });
  check(clEnqueueSVMMemcpy(t.queue(), CL_TRUE, t.back.data(), shared, t.size, 0, nullptr, nullptr));
  clSVMFree(t.context(), shared);
  return t.back == expected;
}

bool svm_copy(Transfer& t) {
  return time_shared(t, t.host, [&](void* shared) {
    check(clEnqueueSVMMemcpy(t.queue(), CL_FALSE, shared, t.host.data(), t.size, 0, nullptr, nullptr));
  });
}

bool svm_fill(Transfer& t) {
  const cl_uint pattern = 0x01020304;
  return time_shared(t, Words(t.count, pattern), [&](void* shared) {
    check(clEnqueueSVMMemFill(t.queue(), shared, &pattern, sizeof pattern, t.size, 0, nullptr, nullptr));
  });
}

bool svm_map_launch(Transfer& t) {
  cl::Kernel kernel = build_increment(t.context);
  Words expected = t.host;
  for (cl_uint& word : expected) ++word;
  return time_shared(t, expected, [&](void* shared) {
    check(clEnqueueSVMMap(t.queue(), CL_TRUE, CL_MAP_WRITE, shared, t.size, 0, nullptr, nullptr));
    std::memcpy(shared, t.host.data(), t.size);
    check(clEnqueueSVMUnmap(t.queue(), shared, 0, nullptr, nullptr));
    check(clSetKernelArgSVMPointer(kernel(), 0, shared));
    t.queue.enqueueNDRangeKernel(kernel, cl::NullRange, t.count);
  });
}

bool has_command_buffers(const Transfer& t) {
  return t.device.getInfo<CL_DEVICE_EXTENSIONS>().contains("cl_khr_command_buffer");
}

/// Replays a chain of launches.
template <cl_uint launches>
bool command_buffer(Transfer& t) {
  if (!has_command_buffers(t)) return true;
  cl_platform_id platform = cl::Platform(t.device.getInfo<CL_DEVICE_PLATFORM>())();
#define EXTENSION(name) reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(platform, #name))
  cl::Kernel kernel = build_increment(t.context);
  kernel.setArg(0, t.target);
  cl_int code = CL_SUCCESS;
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &t.queue(), nullptr, &code);
  check(code);
  cl_sync_point_khr points[launches];
  for (cl_uint i = 0; i < launches; ++i) {
    check(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, kernel(), 1, nullptr, &t.count, nullptr,
                                               i == 0 ? 0 : 1, i == 0 ? nullptr : &points[i - 1], &points[i], nullptr));
  }
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  const auto replay = EXTENSION(clEnqueueCommandBufferKHR);
  cl_uint total = 0;
  t.time([&] {
    check(replay(0, nullptr, commands, 0, nullptr, nullptr));
    total += launches;
  });
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
#undef EXTENSION
  return t.target_holds(Words(t.count, total));
}

/// Small launches in the quickest way that the device has.
bool hundred_launches(Transfer& t) {
  if (t.side > 32) return true;
  if (has_command_buffers(t)) return command_buffer<100>(t);
  cl::Kernel kernel = build_increment(t.context);
  kernel.setArg(0, t.target);
  cl_uint total = 0;
  t.time([&] {
    for (int i = 0; i < 100; ++i, ++total) t.queue.enqueueNDRangeKernel(kernel, cl::NullRange, t.count);
  });
  return t.target_holds(Words(t.count, total));
}

constexpr std::pair<const char*, bool (*)(Transfer&)> jobs[] = {
    {"write", write_buffer},
    {"read", read_buffer},
    {"fill", fill_buffer},
    {"copy", copy_buffer},
    {"copy_rectangle", copy_rectangle},
    {"map", map_buffer},
    {"image_write_read", image_write_read},
    {"image_via_buffers", image_via_buffers},
    {"svm_copy", svm_copy},
    {"svm_fill", svm_fill},
    {"svm_map_launch", svm_map_launch},
    {"command_buffer", command_buffer<8>},
    {"hundred_launches", hundred_launches},
};

constexpr std::pair<const char*, size_t> sides[] = {{"_4KiB", 32}, {"_64MiB", 4096}};

}  // namespace

void time_transfers(const Session& session, Arguments lines) {
  const auto wanted = [&](const std::string& name) { return lines.empty() || std::ranges::contains(lines, name); };
  int errors = 0;
  for (const auto& [suffix, side] : sides) {
    for (const auto& [job, run] : jobs) {
      const std::string name = std::string(job) + suffix;
      if (!wanted(job) && !wanted(name)) continue;
      Transfer transfer{session, name, side};
      if (run(transfer)) continue;
      std::cerr << name << " gave wrong data\n";
      ++errors;
    }
  }
  std::cout << "error " << errors << '\n';
}

}  // namespace bench
