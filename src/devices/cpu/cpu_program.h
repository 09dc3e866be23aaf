#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "devices/cpu/checked_runner.h"
#include "devices/cpu/launch/kernel_runner.h"
#include "runtime/device.h"
#include "runtime/kernel_table.h"

namespace weft::cpu {

class CpuProgram;

class CpuKernel final : public DeviceKernel {
 public:
  CpuKernel(CpuProgram& program, const compiler::KernelInfo& info);

  CpuProgram& program() const { return program_; }
  KernelRunner& runner() { return runner_; }
  CheckedRunner& checked_runner() { return checked_runner_; }

  void anticipate(const Device& device) override { runner_.anticipate(device.traits().compute_units); }
  uint64_t work_group_size_limit() const override { return work_group_size_limit_; }
  uint32_t sub_group_size() const override { return cpu::sub_group_size(info()); }
  compiler::Size3 choose_local_size(const compiler::NDRange& range, const Device& device) const override {
    return cpu::choose_local_size(info(), range, device.traits().compute_units);
  }

 private:
  CpuProgram& program_;
  const uint64_t work_group_size_limit_;
  KernelRunner runner_;
  CheckedRunner checked_runner_;
};

class CpuProgram final : public Executable {
 public:
  CpuProgram(std::shared_ptr<const compiler::Module> module, const Context& context);
  ~CpuProgram() override;

  const std::shared_ptr<const compiler::Module>& module() const { return module_; }
  CpuKernel& kernel(size_t index) override;

  /// The address of the block of program-scope variables.
  uint64_t globals() const { return globals_; }

  bool initialised() const { return initialised_.load(std::memory_order_acquire); }
  /// Gives the program-scope variables their first values, unless that has been done.
  void initialise(Crew& crew);

 private:
  const std::shared_ptr<const compiler::Module> module_;
  const void* const owner_;
  uint64_t globals_ = 0;
  std::atomic<bool> initialised_;
  std::mutex initialise_mutex_;
  KernelTable<CpuKernel> kernels_;
};

}  // namespace weft::cpu
