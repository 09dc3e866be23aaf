#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace weft::compiler {

/// Whether the loop repeats only because `swap` has failed, and then expects a value that it has newly read from the
/// same address. Each repetition then means that another work-item has made progress, so the loop ends in any schedule.
bool is_lock_free_update(const llvm::Loop& loop, llvm::AtomicCmpXchgInst& swap, const llvm::DominatorTree& dominators);

}  // namespace weft::compiler
