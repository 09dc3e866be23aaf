#include "compiler/transform/separate_conditions.h"

#include <llvm/IR/PatternMatch.h>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

bool separate_conditions(Function& region, const Tile& tile) {
  const Lanes lanes(region, tile);
  bool changed = false;
  for (const LaneFlow::Step& step : lanes.flow().steps()) {
    if (!step.divergent) continue;
    auto* branch = cast<BranchInst>(step.block->getTerminator());
    Value *uniform = nullptr, *varying = nullptr;
    const bool is_or = match(branch->getCondition(), m_LogicalOr(m_Value(uniform), m_Value(varying)));
    if (!is_or && !match(branch->getCondition(), m_LogicalAnd(m_Value(uniform), m_Value(varying)))) continue;
    if (!lanes.is_uniform(uniform)) std::swap(uniform, varying);
    BasicBlock* decided = branch->getSuccessor(is_or ? 0 : 1);
    // A second back edge would make a second loop.
    if (!lanes.is_uniform(uniform) || lanes.loops().isLoopHeader(decided)) continue;

    branch->setCondition(varying);
    BasicBlock* rest = step.block->splitBasicBlock(branch);
    step.block->back().eraseFromParent();
    IRBuilder<> builder(step.block);
    builder.CreateCondBr(builder.CreateFreeze(uniform), is_or ? decided : rest, is_or ? rest : decided);
    for (PHINode& phi : decided->phis()) phi.addIncoming(phi.getIncomingValueForBlock(rest), step.block);
    changed = true;
  }
  return changed;
}

}  // namespace weft::compiler
