#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "compiler/gpu_variant.h"

namespace llvm {
class TargetMachine;
}

namespace weft::compiler {

/// Takes a kernel from portable IR to IR for PTX. Fills in all of `variant` but its text.
std::unique_ptr<llvm::Module> run_gpu_pipeline(const Module& module, const KernelInfo& kernel,
                                               const VariantRequest& request, llvm::TargetMachine& machine,
                                               llvm::LLVMContext& context, GpuVariant& variant);

}  // namespace weft::compiler
