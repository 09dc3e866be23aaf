#include "isolation/workload.h"

#include <gtest/gtest.h>

#include <chrono>
#include <fstream>
#include <iterator>
#include <thread>

namespace weft::test {
namespace {

std::vector<pid_t> read_process_ids(const std::filesystem::path& path) {
  std::ifstream log(path);
  return {std::istream_iterator<pid_t>(log), {}};
}

}  // namespace

bool wait_until(const std::function<bool()>& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!is_done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

bool is_cpu_device() { return device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU; }

// With a barrier, no variant is compiled ahead of the first launch.
Workload::Workload(size_t item_count)
    : kernel_(R"(kernel void scramble(global uint* values) {
        barrier(0);
        uint value = values[get_global_id(0)];
        for (int i = 0; i < 1000; i++) value = value * value + (value >> 7) + i;
        values[get_global_id(0)] = value;
      })"),
      values_(item_count, 1) {}

void Workload::launch() {
  kernel_.run({{values_.size()}, {64}}, values_);
  for (unsigned i = 0; i < 1000; ++i) expected_ = expected_ * expected_ + (expected_ >> 7) + i;
  ASSERT_EQ(values_.read(), std::vector(values_.size(), expected_));
}

bool Workload::launch_until(const std::function<bool()>& is_done) {
  return wait_until([&] {
    launch();
    return is_done();
  });
}

Outcome FaultInjector::rerun_with_fault(const std::string& fault, Environment added) {
  write_file(directory_.path() / "tasks", "");
  added.insert({{"LD_PRELOAD", build_folder() / "lib/libfault_injection.so"},
                {"INJECTED_FAULT", fault},
                {"INJECTION_LOG", directory_.path() / "tasks"},
                {"WEFT_CACHE_DIR", directory_.path() / "cache"},
                {"WEFT_THREADS", "2"},
                {"WEFT_LOG", "1"}});
  return rerun(added);
}

std::vector<pid_t> FaultInjector::read_task_processes() const { return read_process_ids(directory_.path() / "tasks"); }

std::vector<pid_t> read_task_processes() { return read_process_ids(std::getenv("INJECTION_LOG")); }

bool has_logged(const std::string& text) { return read_file("/proc/self/fd/2").contains(text); }

}  // namespace weft::test
