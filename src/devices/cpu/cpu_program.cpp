#include "devices/cpu/cpu_program.h"

#include <algorithm>
#include <cstring>

#include "runtime/print_buffer.h"

namespace weft::cpu {

CpuKernel::CpuKernel(CpuProgram& program, const compiler::KernelInfo& info)
    : DeviceKernel(info),
      program_(program),
      work_group_size_limit_(cpu::work_group_size_limit(info)),
      runner_(program.module(), info) {}

CpuProgram::CpuProgram(std::shared_ptr<const compiler::Module> module, const Context& context)
    : module_(std::move(module)),
      owner_(&context),
      initialised_(module_->initialiser() == module_->kernels.size()),
      kernels_(module_->kernels.size()) {
  if (module_->globals_bytes == 0) return;
  globals_ = host_memory().allocate(module_->globals_bytes, owner_);
  std::memset(as_pointer(globals_), 0, module_->globals_bytes);
}

CpuProgram::~CpuProgram() {
  if (globals_ != 0) host_memory().free(globals_, module_->globals_bytes, owner_);
}

CpuKernel& CpuProgram::kernel(size_t index) {
  return kernels_.get(index, [&] { return std::make_unique<CpuKernel>(*this, module_->kernels[index]); });
}

void CpuProgram::initialise(Crew& crew) {
  if (initialised()) return;
  const std::lock_guard lock(initialise_mutex_);
  if (initialised()) return;
  const PrintBuffer printed;
  kernel(module_->initialiser()).runner().run({.program_globals = globals_, .printf_buffer = printed.address()}, crew);
  initialised_.store(true, std::memory_order_release);
}

}  // namespace weft::cpu
