#include "runner.h"

namespace bench {
namespace {

Session open_session(const std::string& type) {
  const double start = now();
  std::vector<cl::Device> devices;
  cl::Platform::get().getDevices(type == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, &devices);
  const cl::Context context(devices.at(0));
  return {start, devices[0], context, cl::CommandQueue(context, devices[0])};
}

void run(Arguments words) {
  const std::string job = words.size() < 2 ? "" : words[1];
  if (job == "kernel" && words.size() > 5) return time_kernel(open_session(words[0]), words.subspan(2));
  if (job == "overheads") return time_overheads(open_session(words[0]));
  if (job == "transfers") return time_transfers(open_session(words[0]), words.subspan(2));
  if (job == "memory") return measure_memory(open_session(words[0]));
  if (job == "growth") return measure_growth(open_session(words[0]), words.subspan(2));
  throw std::runtime_error("usage: bench_runner cpu|gpu kernel|overheads|transfers|memory|growth [ARGUMENT...]");
}

}  // namespace

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

double mean_seconds(const Step& step, double duration) {
  const double start = now();
  double calls = 0;
  do {
    step();
    ++calls;
  } while (now() < start + duration);
  return (now() - start) / calls;
}

double median_seconds(const Step& step, double duration) {
  mean_seconds(step, duration);
  std::vector<double> samples;
  for (const double end = now() + duration; samples.size() < 5 || now() < end;) {
    const double start = now();
    step();
    samples.push_back(now() - start);
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

cl::Kernel build(const cl::Context& context, const std::string& code) {
  const bool spirv = code.starts_with("\x03\x02\x23\x07");
  const cl::Program program =
      spirv ? cl::Program(context, Bytes(code.begin(), code.end())) : cl::Program(context, code);
  program.build();
  return {program, "run"};
}

cl::Kernel build_increment(const cl::Context& context) {
  return build(context, "kernel void run(global int* a) { a[get_global_id(0)] += 1; }");
}

}  // namespace bench

int main(int argc, char** argv) try {
  bench::run(std::vector<std::string>(argv + 1, argv + argc));
} catch (const cl::BuildError& error) {
  for (const auto& [device, log] : error.getBuildLog()) std::cerr << log << '\n';
  return 1;
} catch (const cl::Error& error) {
  std::cerr << error.what() << " returned " << error.err() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
