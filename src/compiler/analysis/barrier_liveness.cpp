#include "compiler/analysis/barrier_liveness.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

namespace weft::compiler {

using namespace llvm;

std::vector<LiveValue> find_live_across_barriers(Function& item, ArrayRef<CallInst*> barriers) {
  DenseMap<const BasicBlock*, unsigned> barrier_before;
  for (const auto [index, barrier] : enumerate(barriers))
    barrier_before[barrier->getParent()->getSingleSuccessor()] = index;

  std::vector<LiveValue> found;
  SmallPtrSet<const BasicBlock*, 32> live_in;
  SmallVector<const BasicBlock*> work;
  for (Instruction& value : instructions(item)) {
    for (const Use& use : value.uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      work.push_back(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent());
    }
    SmallBitVector crossed(barriers.size());
    for (live_in.clear(); !work.empty();) {
      const BasicBlock* block = work.pop_back_val();
      if (block == value.getParent() || !live_in.insert(block).second) continue;
      if (const auto barrier = barrier_before.find(block); barrier != barrier_before.end())
        crossed.set(barrier->second);
      append_range(work, predecessors(block));
    }
    if (crossed.any()) found.push_back({&value, std::move(crossed)});
  }
  return found;
}

}  // namespace weft::compiler
