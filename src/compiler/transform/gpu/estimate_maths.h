// The GPU's own approximations of division, roots, exponentials and sines.
#pragma once

#include <llvm/IR/Module.h>

namespace weft::compiler {

/// Uses them for the program's own `float` operations, wherever the specification allows their error.
/// Runs before `make_exact`, so that every variant has the same ones.
void use_estimates(llvm::Module& module, bool relaxed_math);

/// Whether that would change anything, so that the kernel has other bits than on a CPU.
bool has_estimates(llvm::Module& module, bool relaxed_math);

/// Runs last. The PTX assembler folds an estimate of a constant to other bits than the hardware gives, so operands
/// that may become constants are mixed with a zero from the launch's record.
void settle_estimates(llvm::Function& entry);

}  // namespace weft::compiler
