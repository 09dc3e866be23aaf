#include "compiler/transform/shrink_live_values.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/barrier_liveness.h"
#include "compiler/analysis/lanes.h"
#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr int most_recomputed = 32;

void split_counter(PHINode& phi, const Loop& loop, const Lanes& group) {
  auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  if (!next || next->getNumOperands() != 2 || group.is_uniform(&phi)) return;
  Value* step = nullptr;
  auto* gep = dyn_cast<GetElementPtrInst>(next);
  if (gep && gep->getPointerOperand() == &phi) step = gep->getOperand(1);
  if (!step && !match(next, m_c_Add(m_Specific(&phi), m_Value(step)))) return;
  if (!group.is_uniform(step)) return;

  IRBuilder<> builder(&phi);
  PHINode* counter = builder.CreatePHI(gep ? builder.getInt64Ty() : phi.getType(), 2);
  Value* start = phi.getIncomingValueForBlock(loop.getLoopPreheader());
  const auto from_start = [&](Value* distance) {
    return gep ? builder.CreateGEP(gep->getSourceElementType(), start, distance) : builder.CreateAdd(start, distance);
  };
  builder.SetInsertPoint(next);
  Value* stepped = builder.CreateAdd(counter, builder.CreateSExtOrTrunc(step, counter->getType()));
  counter->addIncoming(Constant::getNullValue(counter->getType()), loop.getLoopPreheader());
  counter->addIncoming(stepped, loop.getLoopLatch());
  replace(*next, from_start(stepped));
  builder.SetInsertPoint(loop.getHeader()->getFirstNonPHIIt());
  replace(phi, from_start(counter));
}

void split_counters(Function& item) {
  const Lanes group(item, {.whole_group = true});
  SmallPtrSet<const Loop*, 4> loops;
  for (const CallInst* barrier : calls_to(Primitive::barrier, item)) {
    for (const Loop* loop = group.loops().getLoopFor(barrier->getParent()); loop; loop = loop->getParentLoop())
      loops.insert(loop);
  }
  for (const Loop* loop : group.loops().getLoopsInPreorder()) {
    if (!loops.contains(loop)) continue;
    for (PHINode* phi : to_vector(make_pointer_range(loop->getHeader()->phis()))) split_counter(*phi, *loop, group);
  }
}

class Recomputer {
 public:
  explicit Recomputer(const Lanes& group) : group_(group) {}

  /// Whether the value can be computed from parameters and uniform values. Notes those in `leaves`.
  bool can_recompute(Value* value, DenseMap<Value*, Value*>& leaves, int& budget) const {
    auto* step = dyn_cast<Instruction>(value);
    if (!step) return leaves[value] = value, true;
    const bool is_index = step->getType()->isIntOrPtrTy() && !step->isIntDivRem();
    const bool may_copy =
        is_movable(*step) && (is_index || group_.is_uniform(step) || step->isIntDivRem()) && --budget >= 0;
    const auto operand_follows = [&](Value* operand) { return can_recompute(operand, leaves, budget); };
    if (!group_.is_uniform(step)) return may_copy && all_of(step->operand_values(), operand_follows);
    if (!may_copy || !is_launch_constant(step, 6))
      leaves[value] = value;
    else
      all_of(step->operand_values(), operand_follows);
    return true;
  }

 private:
  static bool is_launch_constant(const Value* value, unsigned depth) {
    const auto* step = dyn_cast<Instruction>(value);
    return !step || (depth > 0 && is_movable(*step) &&
                     all_of(step->operand_values(), [&](const Value* v) { return is_launch_constant(v, depth - 1); }));
  }

  const Lanes& group_;
};

void recompute_values(Function& item) {
  const Lanes group(item, {.whole_group = true});
  const Recomputer recomputer(group);
  // Planned in full before any change, as the analyses know nothing of the copies.
  SmallVector<std::pair<Instruction*, DenseMap<Value*, Value*>>, 0> plans;
  for (const auto& live : find_live_across_barriers(item, calls_to(Primitive::barrier, item))) {
    DenseMap<Value*, Value*> leaves;
    int budget = most_recomputed;
    if (recomputer.can_recompute(live.value, leaves, budget) && !leaves.contains(live.value)) {
      plans.emplace_back(live.value, std::move(leaves));
    }
  }
  SmallVector<std::pair<Use*, Value*>> changes;
  for (const auto& [value, leaves] : plans) {
    DenseMap<BasicBlock*, Value*> copy_in;
    for (Use* use : to_vector(make_pointer_range(value->uses()))) {
      auto* user = cast<Instruction>(use->getUser());
      BasicBlock* block = isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(*use) : user->getParent();
      if (block == value->getParent()) continue;
      Value*& copy = copy_in[block];
      if (!copy) {
        IRBuilder<> builder(&*block->getFirstNonPHIIt());
        DenseMap<Value*, Value*> copies = leaves;
        copy = copy_movable(value, builder, copies);
        for (const auto& [original, made] : copies) {
          if (original != made && isa<Instruction>(original)) cast<Instruction>(made)->copyIRFlags(original);
        }
      }
      changes.emplace_back(use, copy);
    }
  }
  for (const auto& [use, copy] : changes) use->set(copy);
}

}  // namespace

void shrink_live_values(Function& item) {
  split_counters(item);
  recompute_values(item);
}

}  // namespace weft::compiler
