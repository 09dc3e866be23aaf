#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Cuts long chains of integer and address arithmetic with `freeze`, which costs no instruction.
///
/// Scalar evolution and instruction selection look through a whole chain from each of its links, and so take time with
/// the square or the cube of its length. They stop at a `freeze`.
void limit_expression_depth(llvm::Function& function);

}  // namespace weft::compiler
