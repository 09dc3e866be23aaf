#include "compiler/transform/unroll_loops.h"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "compiler/analysis/address.h"
#include "compiler/analysis/loop_analyses.h"
#include "compiler/analysis/records.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// The most instructions that an unrolled loop may have: without `generous`, and with.
using Limit = std::array<unsigned, 2>;
constexpr Limit ordinary_limit{100, 1200}, barrier_limit{0, 2500}, private_limit{1500, 3000},
    requested_limit{10000, 20000};
constexpr unsigned most_growth = 40000, most_barriers = 64;

/// What runs lane by lane counts as this many instructions.
constexpr unsigned serial_size = 16;

/// Whether the address depends on data that the loop computes, as a table look-up's does.
bool depends_on_data(Value* pointer, const Loop& loop, ScalarEvolution& evolution) {
  return SCEVExprContains(evolution.getSCEV(pointer), [&](const SCEV* part) {
    const auto* unknown = dyn_cast<SCEVUnknown>(part);
    const auto* source = unknown ? dyn_cast<Instruction>(unknown->getValue()) : nullptr;
    if (!source || !loop.contains(source)) return false;
    // A counter that doubles or halves has a constant start.
    return isa<LoadInst>(source) || (isa<PHINode>(source) && none_of(source->operand_values(), IsaPred<Constant>));
  });
}

struct LoopSurvey {
  LoopSurvey(const Loop& loop, ScalarEvolution& evolution) {
    for (BasicBlock* block : loop.blocks()) {
      for (Instruction& instruction : *block) {
        size += isa<PHINode, GetElementPtrInst, CastInst>(instruction) ? 0 : 1;
        barriers += primitive_of(&instruction) == Primitive::barrier ? 1 : 0;
        Value* pointer = getLoadStorePointerOperand(&instruction);
        if (instruction.isAtomic()) size += serial_size;
        if (!pointer || loop.isLoopInvariant(pointer)) continue;
        const bool is_private = isa<AllocaInst>(getUnderlyingObject(pointer));
        indexes_private |= is_private;
        if (!is_private && depends_on_data(pointer, loop, evolution)) size += serial_size;
      }
    }
  }

  uint64_t size = 0, barriers = 0;
  bool indexes_private = false;
};

bool unroll(Loop& loop, unsigned count, bool whole, LoopAnalyses& a, Optimiser& optimiser) {
  const Function& function = *loop.getHeader()->getParent();
  const TargetTransformInfo costs = optimiser.machine().getTargetTransformInfo(function);
  OptimizationRemarkEmitter remarks(&function, nullptr);
  const UnrollLoopOptions options{.Count = count,
                                  .Force = false,
                                  .Runtime = !whole,
                                  .AllowExpensiveTripCount = false,
                                  .UnrollRemainder = false,
                                  .ForgetAllSCEV = false,
                                  .SCEVExpansionBudget = 8};
  return UnrollLoop(&loop, options, &a.loops, &a.evolution, &a.dominators, &a.assumptions, &costs, &remarks, true) !=
         LoopUnrollResult::Unmodified;
}

}  // namespace

bool unroll_whole_loops(Function& item, bool generous, Optimiser& optimiser, bool spare_ordinary, unsigned scale) {
  if (item.size() == 1) return false;
  optimiser.run(item, "loop-simplify,lcssa");
  LoopAnalyses a(item);
  uint64_t growth = 0;
  // Inner loops first. Unrolling one erases only it.
  const auto loops = a.loops.getLoopsInPreorder();
  for (Loop* loop : reverse(loops)) {
    const TransformationMode request = hasUnrollTransformation(loop);
    const uint64_t count = a.evolution.getSmallConstantMaxTripCount(loop);
    if (count == 0 || (request & TM_Disable) || !loop->isLoopSimplifyForm()) continue;
    const LoopSurvey survey(*loop, a.evolution);
    const bool is_exact = a.evolution.getSmallConstantTripCount(loop) != 0;
    const Limit& limit = survey.barriers != 0                 ? barrier_limit
                         : (request & TM_Enable) && is_exact  ? requested_limit
                         : survey.indexes_private && is_exact ? private_limit
                                                              : ordinary_limit;
    const uint64_t size = survey.size * count;
    // Copies of an inner loop gain nothing, unless they make its length or its indices known.
    if (!loop->isInnermost() && &limit == &ordinary_limit) continue;
    // A region runs on past each barrier that may be skipped, so copies of those make the code grow quadratically.
    const auto may_be_skipped = [&](BasicBlock* block) {
      return any_of(*block, [](const Instruction& i) { return primitive_of(&i) == Primitive::barrier; }) &&
             !a.dominators.dominates(block, loop->getLoopLatch());
    };
    if (survey.barriers != 0 &&
        (any_of(loop->blocks(), may_be_skipped) ||
         calls_to(Primitive::barrier, item).size() + survey.barriers * (count - 1) > most_barriers))
      continue;
    const bool is_ordinary = &limit == &ordinary_limit;
    if (count > (!is_exact ? 16 : is_ordinary ? 32 * scale : most_growth) || growth + size > most_growth) continue;
    if (size > uint64_t{limit[generous && !(is_ordinary && spare_ordinary)]} * (&limit == &private_limit ? scale : 1))
      continue;
    if (unroll(*loop, count, true, a, optimiser)) growth += size;
  }
  return growth != 0;
}

bool unroll_inner_loops(Function& item, unsigned count, Optimiser& optimiser) {
  optimiser.canonicalise(item);
  LoopAnalyses a(item);
  bool changed = false;
  for (Loop* loop : a.loops.getLoopsInPreorder()) {
    const auto is_convergent = [](const BasicBlock* block) {
      return any_of(*block,
                    [](const Instruction& step) { return isa<CallInst>(step) && cast<CallInst>(step).isConvergent(); });
    };
    if (!loop->isInnermost() || (hasUnrollTransformation(loop) & TM_Disable) || any_of(loop->blocks(), is_convergent))
      continue;
    if (LoopSurvey(*loop, a.evolution).size <= ordinary_limit[0]) changed |= unroll(*loop, count, false, a, optimiser);
  }
  return changed;
}

bool unroll_row_walks(Function& item, const Tile& tile, Optimiser& optimiser) {
  LoopAnalyses a(item);
  const Lanes lanes(item, tile);
  SmallVector<std::pair<Loop*, unsigned>> walks;
  for (Loop* loop : a.loops.getLoopsInPreorder()) {
    if (loop->getNumBlocks() != 1 || LoopSurvey(*loop, a.evolution).size > 60) continue;
    unsigned count = 0;
    for (Instruction& access : *loop->getHeader()) {
      if (isa<CallInst>(access) && cast<CallInst>(access).isConvergent()) {
        count = 0;
        break;
      }
      Value* pointer = getLoadStorePointerOperand(&access);
      const unsigned size = pointer ? element_size(getLoadStoreType(&access)) : 0;
      if (size == 0 || lanes.along(pointer).is_uniform() || lanes.along(pointer).has_stride(size)) continue;
      const auto step = static_cast<uint64_t>(step_per_iteration(pointer, *loop, a.evolution).value_or(0));
      if (step >= size && step <= 8 && isPowerOf2_64(step)) count = std::max(count, std::min<unsigned>(16 / step, 8));
    }
    if (count > 1) walks.emplace_back(loop, count);
  }
  bool changed = false;
  for (const auto& [loop, count] : walks) changed |= unroll(*loop, count, false, a, optimiser);
  return changed;
}

}  // namespace weft::compiler
