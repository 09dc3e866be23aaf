#include "compiler/transform/vectorise_alone.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/analysis/loop_analyses.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool may_wrap_at_several_widths(const Loop& loop, ScalarEvolution& evolution) {
  SmallVector<const SCEVPredicate*> assumptions;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (!evolution.isSCEVable(instruction.getType())) continue;
      evolution.convertSCEVToAddRecWithPredicates(evolution.getSCEV(&instruction), &loop, assumptions);
    }
  }
  evolution.getPredicatedSymbolicMaxBackedgeTakenCount(&loop, assumptions);
  SmallPtrSet<Type*, 2> widths;
  for (const SCEVPredicate* assumption : assumptions) {
    if (const auto* wrap = dyn_cast<SCEVWrapPredicate>(assumption)) widths.insert(wrap->getExpr()->getType());
  }
  return widths.size() > 1;
}

void keep_wrapping_loops_scalar(Function& entry) {
  LoopAnalyses analyses(entry);
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (loop->isInnermost() && may_wrap_at_several_widths(*loop, analyses.evolution)) {
      addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
    }
  }
}

}  // namespace

void vectorise_alone(Function& entry, Optimiser& optimiser) {
  optimiser.run(entry, "loop-simplify,lcssa");
  keep_wrapping_loops_scalar(entry);
  optimiser.run(entry, "loop-vectorize,simplifycfg,slp-vectorizer,vector-combine,combine,loop-unroll<O2>");
}

}  // namespace weft::compiler
