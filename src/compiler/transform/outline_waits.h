#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Moves each loop that may wait, with the code around it up to the nearest primitives, into a function of its own.
///
/// A kernel with sub-groups is always vectorised, and a lane that has taken a lock would wait at the loop's exit for
/// the lanes that spin on it. A call runs lane by lane, so each lane reaches the end of its critical section first.
/// Runs before private variables are laid out, as values leave the function through new ones.
void outline_waits(llvm::Function& item);

}  // namespace weft::compiler
