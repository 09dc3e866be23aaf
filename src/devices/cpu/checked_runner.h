#pragma once

#include <mutex>

#include "compiler/checked_kernel.h"
#include "devices/cpu/launch/kernel_runner.h"
#include "runtime/arguments.h"

namespace weft::cpu {

/// Runs a kernel under `weft check`. Thread-safe.
class CheckedRunner {
 public:
  void run(const compiler::Module& module, const Arguments& arguments, const BoundLaunch& launch, Crew& crew);

 private:
  std::mutex mutex_;
  compiler::CheckedKernel code_;
  std::optional<KernelRunner> runner_;
};

}  // namespace weft::cpu
