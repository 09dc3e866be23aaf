#include "compiler/transform/interior.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/intervals.h"
#include "compiler/analysis/loop_analyses.h"
#include "compiler/transform/split_regions.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr size_t most_assumptions = 256;

/// The division that the instruction is or stands for: its divisor, and whether it gives the remainder.
std::optional<std::pair<Value*, bool>> as_division(Instruction& instruction) {
  const APInt* constant = nullptr;
  if (instruction.isIntDivRem()) {
    return std::pair(instruction.getOperand(1),
                     is_contained({Instruction::URem, Instruction::SRem}, instruction.getOpcode()));
  }
  if (match(&instruction, m_And(m_Value(), m_APInt(constant))) && constant->isMask() &&
      constant->getActiveBits() < 31) {
    return std::pair<Value*, bool>(ConstantInt::get(instruction.getType(), *constant + 1), true);
  }
  if (match(&instruction, m_Shr(m_Value(), m_APInt(constant))) &&
      constant->ult(std::min(31U, constant->getBitWidth() - 1))) {
    return std::pair<Value*, bool>(ConstantInt::get(instruction.getType(), 1U << constant->getZExtValue()), false);
  }
  return {};
}

/// LLVM narrows a division whose operands are small, and lanes' shapes do not survive a widening from under 32 bits.
/// This gives the unsigned value again by way of the steps that made it.
Value* at_least_int(Value* value, IRBuilder<>& builder) {
  if (value->getType()->getIntegerBitWidth() >= 32) return value;
  Value *left = nullptr, *right = nullptr;
  if (match(value, m_NUWTrunc(m_Value(left)))) return builder.CreateZExtOrTrunc(left, builder.getInt32Ty());
  if (match(value, m_NUWAddLike(m_Value(left), m_Value(right))))
    return builder.CreateAdd(at_least_int(left, builder), at_least_int(right, builder), "", true, true);
  return builder.CreateZExt(value, builder.getInt32Ty());
}

class InteriorBuilder {
 public:
  InteriorBuilder(Function& region, Function& guard, const Tile& tile, const Typical& typical)
      : region_(region),
        lanes_(region, tile),
        analyses_(region),
        b_(BasicBlock::Create(region.getContext(), "entry", &guard)),
        actual_(b_, region, tile, param(guard, Param::active), analyses_.evolution,
                [this](Value* value) { return copy_movable(value, b_, copies_); }),
        probe_(b_, region, tile, b_.getInt64(tile.lanes), analyses_.evolution,
               [&typical](Value* value) { return typical_value(value, typical); }) {
    for (const auto& [from, to] : zip(region.args(), guard.args())) copies_[&from] = &to;
  }

  /// Returns whether the guard can fail.
  bool run() {
    pass_test_of_stored_bound();
    for (Instruction& instruction : instructions(region_)) {
      if (conditions_.size() < most_assumptions) consider(instruction);
    }
    b_.CreateRet(conditions_.empty() ? b_.getTrue() : b_.CreateAnd(conditions_));
    for (const auto& change : changes_) change();
    return !conditions_.empty();
  }

 private:
  /// Adds a condition to the guard if the typical tile meets it.
  bool assume(function_ref<Value*(Intervals&)> condition) {
    Value* actual = condition(probe_) == b_.getTrue() ? condition(actual_) : nullptr;
    if (actual) conditions_.push_back(actual);
    return actual != nullptr;
  }

  bool assume(CmpInst::Predicate predicate, Instruction& instruction) {
    return assume(
        [&](Intervals& in) { return in.always(predicate, instruction.getOperand(0), instruction.getOperand(1)); });
  }

  void replace(Instruction& instruction, Value* constant) {
    changes_.emplace_back([&instruction, constant] { instruction.replaceAllUsesWith(constant); });
  }

  /// For `if (id >= *count) return;` at the region's start. The typical tile cannot read memory, so it is taken to go
  /// on. The guard may read the count, since a work-item that changed it meanwhile would race with the others.
  void pass_test_of_stored_bound() {
    BasicBlock& entry = region_.getEntryBlock();
    const auto* branch = dyn_cast<BranchInst>(entry.getTerminator());
    auto* test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
    if (!test || test->isEquality() || lanes_.is_uniform(test) || !test->getOperand(0)->getType()->isIntegerTy())
      return;
    const auto ends = [&](unsigned way) { return isa<ReturnInst>(branch->getSuccessor(way)->front()); };
    if (ends(0) == ends(1) || any_of(entry, std::mem_fn(&Instruction::mayHaveSideEffects))) return;
    for (Value* operand : test->operand_values()) {
      match(operand, m_ZExtOrSExtOrSelf(m_Value(operand)));
      auto* bound = dyn_cast<LoadInst>(operand);
      // Every work-item reads this one address, so it is valid even for a tile that lies outside the range.
      if (!bound || !record_offset(bound->getPointerOperand()->stripInBoundsConstantOffsets())) continue;
      Value* address = copy_movable(bound->getPointerOperand(), b_, copies_);
      if (!address) continue;
      copies_[bound] = b_.CreateFreeze(b_.CreateAlignedLoad(bound->getType(), address, bound->getAlign()));
      actual_.share_load(*bound);
      Value* goes_on = actual_.always(ends(1) ? test->getPredicate() : test->getInversePredicate(), test->getOperand(0),
                                      test->getOperand(1));
      if (!goes_on) return;
      conditions_.push_back(goes_on);
      return replace(*test, b_.getInt1(ends(1)));
    }
  }

  void consider(Instruction& instruction) {
    if (!instruction.getType()->isIntegerTy()) return;
    if (state_offset(&instruction) == offsetof(GroupState, reached)) {
      conditions_.push_back(b_.CreateIsNull(copy_movable(&instruction, b_, copies_)));
      return replace(instruction, b_.getInt32(0));
    }
    if (lanes_.is_uniform(&instruction) || instruction.getNumOperands() < 2) return;
    if (!instruction.getOperand(0)->getType()->isIntegerTy()) return;
    if (const auto* compare = dyn_cast<ICmpInst>(&instruction)) {
      if (assume(compare->getPredicate(), instruction)) return replace(instruction, b_.getTrue());
      if (assume(compare->getInversePredicate(), instruction)) return replace(instruction, b_.getFalse());
    } else if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&instruction)) {
      const CmpInst::Predicate first_wins = CmpInst::getNonStrictPredicate(extreme->getPredicate());
      const int winner = assume(first_wins, instruction)                                 ? 0
                         : assume(CmpInst::getSwappedPredicate(first_wins), instruction) ? 1
                                                                                         : -1;
      if (winner >= 0)
        changes_.emplace_back(
            [&instruction, winner] { instruction.replaceAllUsesWith(instruction.getOperand(winner)); });
    } else if (match(&instruction, m_Intrinsic<Intrinsic::abs>())) {
      Value *value = instruction.getOperand(0), *zero = Constant::getNullValue(instruction.getType());
      if (assume([&](Intervals& in) { return in.always(CmpInst::ICMP_SGE, value, zero); }))
        changes_.emplace_back([&instruction] { instruction.replaceAllUsesWith(instruction.getOperand(0)); });
    } else if (match(&instruction, m_Intrinsic<Intrinsic::usub_sat>())) {
      if (!assume(CmpInst::ICMP_UGE, instruction)) return;
      changes_.emplace_back([&instruction] {
        instruction.replaceAllUsesWith(
            IRBuilder<>(&instruction).CreateNSWSub(instruction.getOperand(0), instruction.getOperand(1)));
      });
    } else if (const auto division = as_division(instruction)) {
      consider_division(instruction, division->first, division->second);
    }
  }

  void consider_division(Instruction& instruction, Value* divisor, bool remainder) {
    if (!lanes_.along(&instruction).is_varying() || !lanes_.is_uniform(divisor)) return;
    if (!assume([&](Intervals& in) { return in.same_quotient(instruction.getOperand(0), divisor); })) return;
    changes_.emplace_back([&instruction, divisor, remainder] {
      IRBuilder<> builder(&instruction);
      Value *dividend = at_least_int(instruction.getOperand(0), builder), *by = at_least_int(divisor, builder);
      Value* quotient = builder.CreateUDiv(create_first_lane(builder, dividend), by);
      Value* result = remainder ? builder.CreateNSWSub(dividend, builder.CreateMul(quotient, by)) : quotient;
      for (User* user : instruction.users()) {
        if (isa<ZExtInst>(user)) user->replaceAllUsesWith(builder.CreateZExtOrTrunc(result, user->getType()));
      }
      instruction.replaceAllUsesWith(builder.CreateTrunc(result, instruction.getType()));
    });
  }

  Function& region_;
  const Lanes lanes_;
  LoopAnalyses analyses_;
  IRBuilder<> b_;
  DenseMap<Value*, Value*> copies_;
  Intervals actual_, probe_;
  SmallVector<Value*> conditions_;
  std::vector<std::function<void()>> changes_;
};

}  // namespace

Function* make_interior(Function& region, const Tile& tile, const Typical& typical) {
  Function* guard = create_item_function(region, "guard", Type::getInt1Ty(region.getContext()));
  if (InteriorBuilder(region, *guard, tile, typical).run()) return guard;
  guard->eraseFromParent();
  return nullptr;
}

}  // namespace weft::compiler
