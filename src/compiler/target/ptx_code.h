#pragma once

#include <memory>
#include <string>

#include "compiler/gpu_variant.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace weft::compiler {

std::unique_ptr<llvm::TargetMachine> create_gpu_machine(const GpuTarget& target);

std::string emit_ptx(llvm::Module& module, llvm::TargetMachine& machine, const GpuTarget& target);

}  // namespace weft::compiler
