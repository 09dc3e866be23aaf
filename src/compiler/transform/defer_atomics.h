// Atomic updates of global memory that a thread may sum up by itself, and apply later.
#pragma once

#include <llvm/IR/Function.h>

#include "compiler/facts.h"
#include "compiler/module.h"
#include "compiler/transform/arena.h"

namespace weft::compiler {

/// Marks the relaxed integer atomics whose results are unused, on each buffer that the kernel touches with that one
/// operation alone. No work-item can tell when or in what order those happen. Returns whether there are any.
bool mark_deferrable_atomics(llvm::Function& item, const KernelInfo& kernel, const Facts& facts);

/// Sends the marked atomics to a direct-mapped table in scratch, which is written back when another address needs
/// the entry and when the function returns. That spares the locked instruction, and the fight over the cache line.
void defer_atomics(llvm::Function& entry, llvm::Value& scratch_memory, Arena& scratch);

}  // namespace weft::compiler
