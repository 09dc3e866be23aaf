#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "support/opencl.h"
#include "support/process.h"

namespace weft::test {

/// Calls `is_done` until it returns true. Returns false after a minute.
bool wait_until(const std::function<bool()>& is_done);

bool is_cpu_device();

/// A kernel whose launches are long enough for it to become hot.
class Workload {
 public:
  explicit Workload(size_t item_count = 1 << 16);

  /// Launches the kernel, and compares its result with the host's.
  void launch();
  bool launch_until(const std::function<bool()>& is_done);

 private:
  Kernel kernel_;
  Buffer<unsigned> values_;
  unsigned expected_ = 1;
};

/// Reruns the current test with a fault injected into its compiler processes; see fault_injection.c. All runs share
/// one cache, which is empty at first.
class FaultInjector {
 public:
  Outcome rerun_with_fault(const std::string& fault, Environment added = {});

  /// The process of each task of the last run.
  std::vector<pid_t> read_task_processes() const;

 private:
  ScratchFolder directory_;
};

/// In the child: the process of each task so far.
std::vector<pid_t> read_task_processes();

/// In the child: whether Weft has logged `text`.
bool has_logged(const std::string& text);

}  // namespace weft::test
