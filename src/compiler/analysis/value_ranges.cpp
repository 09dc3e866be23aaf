#include "compiler/analysis/value_ranges.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// A value keeps its first constraints, which are those of the outermost branches.
constexpr size_t max_constraint_count = 16;
constexpr unsigned max_condition_depth = 6;

bool is_tracked(const Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() <= 64;
}

}  // namespace

ValueRanges::ValueRanges(Function& function, LoadRange get_load_range)
    : get_load_range_(std::move(get_load_range)), dominators_(function) {
  append_range(blocks_, ReversePostOrderTraversal(&function));
  has_cycle_ = any_of(blocks_, [&](const BasicBlock* block) {
    return any_of(successors(block), [&](const BasicBlock* next) { return dominators_.dominates(next, block); });
  });
  for (const Argument& argument : function.args()) {
    if (const std::optional<ConstantRange> range = argument.getRange()) ranges_.try_emplace(&argument, *range);
  }
}

ConstantRange ValueRanges::get_range(const Value* value, const BasicBlock* block) const {
  if (const auto* constant = dyn_cast<ConstantInt>(value)) return constant->getValue();
  const auto known = ranges_.find(value);
  ConstantRange range =
      known != ranges_.end() ? known->second : ConstantRange::getFull(value->getType()->getIntegerBitWidth());
  if (const auto found = constraints_.find(value); found != constraints_.end()) {
    for (const Constraint& constraint : found->second) {
      if (dominators_.dominates(constraint.block, block))
        range = range.intersectWith(constraint.range, ConstantRange::Signed);
    }
  }
  return range;
}

void ValueRanges::visit_constraints(const Value* condition, bool holds, const BasicBlock* block, unsigned depth,
                                    ConstraintVisitor visit) const {
  const Value *left = nullptr, *right = nullptr;
  if (depth < max_condition_depth && (holds ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                                            : match(condition, m_LogicalOr(m_Value(left), m_Value(right))))) {
    for (const Value* part : {left, right}) visit_constraints(part, holds, block, depth + 1, visit);
  }
  const auto* compare = dyn_cast<ICmpInst>(condition);
  if (!compare || !is_tracked(compare->getOperand(0))) return;
  CmpInst::Predicate predicate = holds ? compare->getPredicate() : compare->getInversePredicate();
  for (const unsigned side : {0, 1}) {
    const Value* value = compare->getOperand(side);
    const ConstantRange allowed =
        ConstantRange::makeAllowedICmpRegion(predicate, get_range(compare->getOperand(1 - side), block));
    predicate = CmpInst::getSwappedPredicate(predicate);
    if (isa<Constant>(value) || allowed.isFullSet()) continue;
    visit(value, allowed);
    if (const Value* source = nullptr; match(value, m_ZExtOrSExt(m_Value(source)))) {
      visit(source, get_range(value, block)
                        .intersectWith(allowed, ConstantRange::Signed)
                        .truncate(source->getType()->getIntegerBitWidth()));
    }
  }
}

void ValueRanges::visit_edge_constraints(const BasicBlock* from, const BasicBlock* to, ConstraintVisitor visit) const {
  const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
  if (!branch || from->getUniqueSuccessor()) return;
  visit_constraints(branch->getCondition(), branch->getSuccessor(0) == to, from, 0, visit);
}

ConstantRange ValueRanges::compute_phi_range(const PHINode& phi) const {
  const unsigned bits = phi.getType()->getIntegerBitWidth();
  ConstantRange all = ConstantRange::getEmpty(bits), starts = all;
  bool only_rises = true, only_falls = true;
  for (const auto [incoming, from] : zip(phi.incoming_values(), phi.blocks())) {
    ConstantRange range = get_range(incoming, from);
    visit_edge_constraints(from, phi.getParent(), [&](const Value* value, const ConstantRange& allowed) {
      if (value == incoming) range = range.intersectWith(allowed, ConstantRange::Signed);
    });
    all = all.unionWith(range, ConstantRange::Signed);
    const Value* step = nullptr;
    const bool subtracts = match(incoming.get(), m_NSWSub(m_Specific(&phi), m_Value(step)));
    if (subtracts || match(incoming.get(), m_c_NSWAdd(m_Specific(&phi), m_Value(step)))) {
      const ConstantRange steps = get_range(step, from);
      (subtracts ? only_falls : only_rises) &= steps.isAllNonNegative();
      (subtracts ? only_rises : only_falls) &= steps.isAllNegative();
    } else {
      starts = starts.unionWith(range, ConstantRange::Signed);
    }
  }
  if (!only_rises && !only_falls) return all;
  return all.intersectWith(
      ConstantRange::makeAllowedICmpRegion(only_rises ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLE, starts),
      ConstantRange::Signed);
}

ConstantRange ValueRanges::compute_range(const Instruction& instruction) const {
  const unsigned bits = instruction.getType()->getIntegerBitWidth();
  const auto get_operand_range = [&](unsigned index) {
    return get_range(instruction.getOperand(index), instruction.getParent());
  };
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return compute_phi_range(*phi);
  if (const auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    // `overflowingBinaryOp` may prefer a range that wraps as a signed one, and that would prove nothing.
    const ConstantRange left = get_operand_range(0), right = get_operand_range(1);
    const ConstantRange range = left.binaryOp(binary->getOpcode(), right);
    if (!isa<OverflowingBinaryOperator>(binary) || !binary->hasNoSignedWrap()) return range;
    return range.intersectWith(
        left.overflowingBinaryOp(binary->getOpcode(), right, OverflowingBinaryOperator::NoSignedWrap),
        ConstantRange::Signed);
  }
  if (isa<TruncInst, ZExtInst, SExtInst>(instruction)) {
    return get_operand_range(0).castOp(cast<CastInst>(instruction).getOpcode(), bits);
  }
  if (isa<SelectInst>(instruction)) return get_operand_range(1).unionWith(get_operand_range(2), ConstantRange::Signed);
  if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&instruction)) {
    return ConstantRange::intrinsic(extreme->getIntrinsicID(), {get_operand_range(0), get_operand_range(1)});
  }
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    if (const MDNode* range = load->getMetadata(LLVMContext::MD_range)) return getConstantRangeFromMetadata(*range);
    if (const std::optional<ConstantRange> range = get_load_range_(*load)) return *range;
  }
  return ConstantRange::getFull(bits);
}

void ValueRanges::refine(function_ref<void(Instruction&)> visit) {
  constraints_.clear();
  for (BasicBlock* block : blocks_) {
    // Back edges do not matter: a loop's header is entered first through its one other edge.
    const BasicBlock* from = block->isEntryBlock() ? nullptr : dominators_.getNode(block)->getIDom()->getBlock();
    if (from && is_contained(successors(from), block) && dominators_.dominates(BasicBlockEdge(from, block), block)) {
      visit_edge_constraints(from, block, [&](const Value* value, const ConstantRange& range) {
        auto& constraints = constraints_[value];
        if (constraints.size() < max_constraint_count) constraints.push_back({block, range});
      });
    }
    for (Instruction& instruction : *block) {
      if (!is_tracked(&instruction) || instruction.getType()->isIntegerTy(1)) continue;
      visit(instruction);
      const ConstantRange range = compute_range(instruction);
      if (!range.isFullSet()) ranges_.insert_or_assign(&instruction, range);
    }
  }
}

}  // namespace weft::compiler
