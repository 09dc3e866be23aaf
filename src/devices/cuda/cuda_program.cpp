#include "devices/cuda/cuda_program.h"

#include <algorithm>

namespace weft::cuda {

CudaProgram::CudaProgram(std::shared_ptr<const compiler::Module> module, Card& card, CardMemory& memory,
                         const Context& context)
    : module_(std::move(module)), card_(card), memory_(memory), owner_(&context), kernels_(module_->kernels.size()) {}

CudaProgram::~CudaProgram() {
  if (globals_ != 0) memory_.free(globals_, module_->globals_bytes, owner_);
}

CudaKernel& CudaProgram::kernel(size_t index) {
  return kernels_.get(index, [&] { return std::make_unique<CudaKernel>(*this, module_->kernels[index]); });
}

void CudaProgram::initialise() {
  const std::lock_guard lock(initialise_mutex_);
  if (is_initialised_) return;
  if (module_->globals_bytes != 0 && globals_ == 0) globals_ = memory_.allocate(module_->globals_bytes, owner_);
  if (globals_ != 0) memory_.clear(globals_, module_->globals_bytes);
  if (const size_t initialiser = module_->initialiser(); initialiser != module_->kernels.size()) {
    const Card::Current current(card_);
    kernel(initialiser).start(card_.own_stream(), {.program_globals = globals_}, false);
    Mark(card_, card_.own_stream()).wait();
  }
  is_initialised_ = true;
}

uint64_t CudaProgram::globals() {
  if (!is_initialised_) initialise();
  return globals_;
}

}  // namespace weft::cuda
