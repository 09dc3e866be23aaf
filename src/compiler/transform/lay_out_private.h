#pragma once

#include <llvm/IR/Function.h>

#include "compiler/transform/arena.h"

namespace weft::compiler {

/// The size of the variables that are still in memory.
uint64_t private_bytes(const llvm::Function& item);

/// Moves the variables that are still in memory into scratch, with a copy for each of `slots` work-items.
///
/// Where every access to an array is in sight, the copies of `lanes` neighbouring slots are interleaved element by
/// element, so that an index that the lanes agree on gives one contiguous access. Scratch is the thread's own
/// and as large as need be, so no private array can overflow a stack.
void lay_out_private(llvm::Function& item, unsigned lanes, uint64_t slots, Arena& scratch);

}  // namespace weft::compiler
