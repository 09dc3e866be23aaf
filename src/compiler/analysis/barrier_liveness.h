#pragma once

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace weft::compiler {

struct LiveValue {
  llvm::Instruction* value;
  llvm::SmallBitVector barriers;  // Those that it lives across.
};

/// The values that are defined before one of the barriers and used after it.
/// Each barrier must be the last thing in its block, which leads to a block with no other predecessor.
std::vector<LiveValue> find_live_across_barriers(llvm::Function& item, llvm::ArrayRef<llvm::CallInst*> barriers);

}  // namespace weft::compiler
