// The local memory of an item function.
#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>

namespace weft::compiler {

llvm::SmallVector<llvm::Constant*> local_variables(const llvm::Function& item);

/// Whether the item function has local memory of its own, or reaches its arguments'.
bool uses_local_memory(llvm::Function& item);

/// Places local variables, and the scratch of work-group functions, below `Param::local`, where the dynamic
/// local memory begins. Returns how many bytes they take.
uint64_t lay_out_local(llvm::Function& item, uint64_t most_work_items);

}  // namespace weft::compiler
