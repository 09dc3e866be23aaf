#include <cmath>
#include <cstring>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>

#include "runner.h"

namespace bench {
namespace {

constexpr char unwritten = '\xCD';  // Outputs start with every byte set to this.

template <class Visitor>
auto with_type(const std::string& name, Visitor visit) {
  if (name == "f32") return visit(float{});
  if (name == "f64") return visit(double{});
  if (name == "u8") return visit(uint8_t{});
  if (name == "i16") return visit(int16_t{});
  if (name == "u16") return visit(uint16_t{});
  if (name == "i32") return visit(int32_t{});
  if (name == "u32") return visit(uint32_t{});
  if (name == "u64") return visit(uint64_t{});
  throw std::runtime_error("unknown type " + name);
}

// A buffer argument. `in` and `inout` are uniform in [low, high), `ramp` is the running sum of such values.
struct Array {
  std::string role, type;
  size_t count = 0;
  double low = 0, high = 0;
  cl::Buffer buffer;

  size_t size() const {
    return count * with_type(type, [](auto t) { return sizeof t; });
  }

  Bytes contents(std::mt19937_64& random) const {
    Bytes bytes(size(), unwritten);
    if (role == "out") return bytes;
    with_type(type, [&]<class T>(T sum) {
      std::uniform_real_distribution<double> draw(low, high);
      for (size_t i = 0; i < count; ++i) {
        const T value = static_cast<T>(draw(random));
        sum = role == "ramp" ? sum + value : value;
        std::memcpy(&bytes[i * sizeof sum], &sum, sizeof sum);
      }
    });
    return bytes;
  }

  // Relative L2 distance for floating point, else the share of elements that differ.
  // Infinite where only one side wrote an element.
  double distance(const Bytes& got, const Bytes& wanted) const {
    return with_type(type, [&]<class T>(T) {
      const T* a = reinterpret_cast<const T*>(got.data());
      const T* b = reinterpret_cast<const T*>(wanted.data());
      T blank;
      std::memset(&blank, unwritten, sizeof blank);
      double error = 0, norm = 0;
      for (size_t i = 0; i < count; ++i) {
        if ((a[i] == blank) != (b[i] == blank)) return double{INFINITY};
        if (b[i] == blank) continue;
        error += std::is_floating_point_v<T> ? std::pow(double(a[i]) - double(b[i]), 2) : a[i] != b[i];
        norm += std::pow(double(b[i]), 2);
      }
      if (norm == 0) throw std::runtime_error("the reference wrote nothing but zeros");
      return std::is_floating_point_v<T> ? std::sqrt(error / norm) : error / count;
    });
  }
};

cl::NDRange read_range(std::istream& words) {
  std::vector<size_t> n{std::istream_iterator<size_t>(words), {}};
  return n.size() == 1 ? cl::NDRange(n[0]) : n.size() == 2 ? cl::NDRange(n[0], n[1]) : cl::NDRange(n[0], n[1], n[2]);
}

}  // namespace

void time_kernel(const Session& session, Arguments words) {
  const cl::Context& context = session.context;
  const cl::CommandQueue& queue = session.queue;
  const std::string &path = words[0], &reference = words[1];
  const double warming_seconds = std::stod(words[2]);
  std::mt19937_64 random(1);
  cl::NDRange global, local;
  std::vector<Array> arrays;
  std::vector<std::function<void(cl::Kernel&)>> arguments;
  const auto pass = [&](const auto& value) {
    arguments.push_back([value, index = arguments.size()](cl::Kernel& kernel) { kernel.setArg(index, value); });
  };
  for (const std::string& directive : words.subspan(3)) {
    std::istringstream fields(directive);
    std::string word;
    fields >> word;
    if (word == "global") {
      global = read_range(fields);
    } else if (word == "local") {
      local = read_range(fields);
    } else if (word == "scratch") {
      size_t bytes = 0;
      fields >> bytes;
      pass(cl::Local(bytes));
    } else if (word == "image") {
      size_t width = 0, height = 0;
      fields >> width >> height;
      Bytes pixels = Array{"in", "u8", 4 * width * height, 0, 256, {}}.contents(random);
      pass(cl::Image2D(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), width,
                       height, 0, pixels.data()));
    } else if (word == "in" || word == "ramp" || word == "out" || word == "inout") {
      Array& array = arrays.emplace_back();
      array.role = word;
      fields >> array.type >> array.count >> array.low >> array.high;
      array.buffer = cl::Buffer(context, CL_MEM_READ_WRITE, array.size());
      pass(array.buffer);
    } else {
      double value = 0;
      fields >> value;
      with_type(word, [&]<class T>(T) { pass(static_cast<T>(value)); });
    }
  }
  const auto refill = [&] {
    for (const Array& a : arrays) queue.enqueueWriteBuffer(a.buffer, CL_TRUE, 0, a.size(), a.contents(random).data());
    queue.finish();
  };
  std::stringstream source;
  source << std::ifstream(path).rdbuf();
  refill();

  const double build_start = now();
  cl::Kernel kernel = build(context, source.str());
  for (const auto& set : arguments) set(kernel);
  const auto launch = [&] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
    queue.finish();
  };
  launch();
  std::cout << "first " << now() - build_start << '\n';
  std::cout << "warming " << mean_seconds(launch, warming_seconds) << '\n';
  std::cout << "steady " << median_seconds(launch, 0.15 * warming_seconds) << '\n';

  // The checked launch sees new data, and runs the code that was timed.
  refill();
  launch();
  std::ifstream wanted_file(reference, std::ios::binary);
  double error = 0;
  for (const Array& array : arrays) {
    if (!array.role.ends_with("out")) continue;
    Bytes got(array.size()), wanted(array.size());
    queue.enqueueReadBuffer(array.buffer, CL_TRUE, 0, got.size(), got.data());
    if (!wanted_file.is_open()) {
      std::ofstream(reference, std::ios::binary | std::ios::app).write(got.data(), got.size());
      continue;
    }
    wanted_file.read(wanted.data(), wanted.size());
    error += array.distance(got, wanted);
  }
  std::cout << "error " << error << '\n';
}

}  // namespace bench
