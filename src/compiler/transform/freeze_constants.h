#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/ValueHandle.h>

namespace weft::compiler {

/// Puts a `freeze` around each constant address in `generic_space` that is not derived from a variable, such as a
/// pointer in a specialised structure. Returns the new instructions.
///
/// LLVM's inference of address spaces takes such a constant to fit any space. It then makes a pointer private that may
/// be that address, or leaves a null operand. A frozen value is of an unknown space.
llvm::SmallVector<llvm::WeakVH> freeze_generic_constants(llvm::Function& function, unsigned generic_space);

}  // namespace weft::compiler
