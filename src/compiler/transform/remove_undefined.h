#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Gives one value to everything in a function of the program that LLVM treats as undefined or as poison.
///
/// Integer arithmetic wraps, shift amounts and vector indices are reduced to their range, counting the zeros of 0 gives
/// the width, undefined constants and uninitialised private variables are 0, and `unreachable` returns 0. Attributes
/// and metadata that promise something about a value are dropped. `prove_no_wrap` later restores the flags that hold.
void remove_undefined(llvm::Function& function);

}  // namespace weft::compiler
