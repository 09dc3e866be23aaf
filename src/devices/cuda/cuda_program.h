#pragma once

#include "devices/cuda/card_memory.h"
#include "devices/cuda/cuda_kernel.h"
#include "runtime/kernel_table.h"

namespace weft::cuda {

class CudaProgram final : public Executable {
 public:
  CudaProgram(std::shared_ptr<const compiler::Module> module, Card& card, CardMemory& memory, const Context& context);
  ~CudaProgram() override;

  const std::shared_ptr<const compiler::Module>& module() const { return module_; }
  Card& card() const { return card_; }
  CudaKernel& kernel(size_t index) override;

  /// The address of the block of program-scope variables. The first call gives them their first values.
  uint64_t globals();

 private:
  void initialise();

  const std::shared_ptr<const compiler::Module> module_;
  Card& card_;
  CardMemory& memory_;
  const void* const owner_;
  std::atomic<bool> is_initialised_ = false;
  std::mutex initialise_mutex_;
  uint64_t globals_ = 0;
  KernelTable<CudaKernel> kernels_;
};

}  // namespace weft::cuda
