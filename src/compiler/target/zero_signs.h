// LLVM takes `x < 0 ? 0 : x` for a maximum, and then feels free to return either zero where `x` is -0.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

namespace weft::compiler {

/// For `instcombine`, which rebuilds such a select around a conversion: wraps its constant in an arithmetic fence.
/// Returns the fences, for the caller to remove.
llvm::SmallVector<llvm::WeakVH> fence_selected_zeros(llvm::Function& function);

/// For instruction selection, which would use the minimum and maximum instructions of NVPTX and AArch64.
void preserve_zero_signs(llvm::Module& module);

}  // namespace weft::compiler
