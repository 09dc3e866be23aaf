#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/analysis/lanes.h"

namespace weft::compiler {

/// The header of the outermost loop that most gains from running across work-items first, or null: one without
/// barriers or sub-group functions, whose iterations are far apart in memory where lanes are side by side.
llvm::BasicBlock* find_loop_to_chunk(llvm::Function& item, const Lanes& lanes);

/// Makes each work-item yield to the others before every `iterations` iterations of the loop. Returns the yield:
/// a barrier that work-items may also never reach. They may run in any interleaving, so no result changes.
llvm::CallInst* chunk_loop(llvm::BasicBlock& header, unsigned iterations);

}  // namespace weft::compiler
