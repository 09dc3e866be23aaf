#include "compiler/transform/active_bound.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

class BoundBuilder {
 public:
  BoundBuilder(Function& region, Function& result, Param axis)
      : region_(region), position_(param(region, axis)), b_(BasicBlock::Create(region.getContext(), "entry", &result)) {
    for (const auto& [from, to] : zip(region.args(), result.args())) {
      if (!is_position(&from)) copies_[&from] = &to;
    }
  }

  /// Follows the work-items beyond every limit, and fails where they would do something.
  bool run() {
    SetVector<BasicBlock*> reached;
    reached.insert(&region_.getEntryBlock());
    for (size_t i = 0; i < reached.size(); ++i) {
      if (any_of(*reached[i], [&](const Instruction& instruction) { return has_effect(instruction); })) return false;
      const auto* branch = dyn_cast<BranchInst>(reached[i]->getTerminator());
      const auto way = branch && branch->isConditional() ? beyond(branch->getCondition()) : std::nullopt;
      if (way)
        reached.insert(branch->getSuccessor(*way ? 0 : 1));
      else
        reached.insert_range(successors(reached[i]));
    }
    b_.CreateRet(bound_);
    return true;
  }

 private:
  bool has_effect(const Instruction& instruction) const {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (store && getUnderlyingObject(store->getPointerOperand()) == param(region_, Param::state_out)) return false;
    return instruction.mayHaveSideEffects() || primitive_of(&instruction) != Primitive::none;
  }

  /// The condition's value for large positions, if it has one.
  std::optional<bool> beyond(Value* condition) {
    Value *left = nullptr, *right = nullptr;
    const bool is_or = match(condition, m_LogicalOr(m_Value(left), m_Value(right)));
    if (is_or || match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))) {
      return beyond(left) == is_or || beyond(right) == is_or ? std::optional(is_or) : std::nullopt;
    }
    CmpPredicate predicate;
    if (!match(condition, m_c_ICmp(predicate, m_ZExtOrSelf(m_Specific(position_)), m_Value(right)))) return {};
    Value* limit = copy_movable(right, b_, copies_);
    if (!limit) return {};
    limit = b_.CreateFreeze(limit);
    if (CmpInst::isSigned(predicate))
      limit = b_.CreateBinaryIntrinsic(Intrinsic::smax, limit, Constant::getNullValue(limit->getType()));
    limit = b_.CreateBinaryIntrinsic(Intrinsic::umin, b_.CreateZExt(limit, b_.getInt64Ty()), b_.getInt64(1 << 20));
    const bool includes_limit = !ICmpInst::isLT(predicate) && !ICmpInst::isGE(predicate);
    bound_ =
        b_.CreateBinaryIntrinsic(Intrinsic::umax, b_.CreateAdd(limit, b_.getInt64(includes_limit ? 1 : 0)), bound_);
    return ICmpInst::compare(APInt(8, 1), APInt(8, 0), predicate);
  }

  Function& region_;
  Value* position_;
  IRBuilder<> b_;
  DenseMap<Value*, Value*> copies_;
  Value* bound_ = b_.getInt64(1);
};

}  // namespace

Function* make_active_bound(Function& region, Param axis) {
  Function* bound = create_item_function(region, "bound", Type::getInt64Ty(region.getContext()));
  if (BoundBuilder(region, *bound, axis).run()) return bound;
  bound->eraseFromParent();
  return nullptr;
}

}  // namespace weft::compiler
