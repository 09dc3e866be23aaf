#pragma once

#include <llvm/IR/Instructions.h>

namespace weft::compiler {

/// Stores zeros to the whole variable directly after its alloca, unless it is plainly initialised. LLVM would give each
/// read of an uninitialised variable whichever value suits it.
void zero_initialise(llvm::AllocaInst& variable);

}  // namespace weft::compiler
