#include "compiler/target/zero_signs.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

bool may_select_wrong_zero(SelectInst& select) {
  Value *left = nullptr, *right = nullptr;
  const SelectPatternFlavor flavour = matchSelectPattern(&select, left, right).Flavor;
  return (flavour == SPF_FMINNUM || flavour == SPF_FMAXNUM) && !match(left, m_NonZeroFP()) &&
         !match(right, m_NonZeroFP());
}

bool is_constant_with_zero(const Value* value) { return isa<Constant>(value) && !match(value, m_NonZeroFP()); }

}  // namespace

SmallVector<WeakVH> fence_selected_zeros(Function& function) {
  SmallVector<WeakVH> fences;
  for (Instruction& select : instructions(function)) {
    if (!isa<SelectInst>(select) || !select.getType()->isFPOrFPVectorTy()) continue;
    const auto* compare = dyn_cast<FCmpInst>(select.getOperand(0));
    if (!compare || compare->isEquality() || none_of(compare->operand_values(), is_constant_with_zero)) continue;
    for (Use& arm : drop_begin(select.operands())) {
      if (is_constant_with_zero(arm))
        arm = fences.emplace_back(IRBuilder<>(&select).CreateArithmeticFence(arm, select.getType()));
    }
  }
  return fences;
}

void preserve_zero_signs(llvm::Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* select = dyn_cast<SelectInst>(&instruction);
      if (!select || !isa<FCmpInst>(select->getCondition()) || !may_select_wrong_zero(*select)) continue;
      // Comparing with the other zero hides the pattern, and leaves x86 its instruction that has the exact meaning.
      IRBuilder<> builder(select);
      Instruction* compare = builder.Insert(cast<FCmpInst>(select->getCondition())->clone());
      for (Use& operand : compare->operands()) {
        if (match(operand.get(), m_AnyZeroFP())) operand = builder.CreateFNeg(operand);
      }
      select->setCondition(compare);
      if (may_select_wrong_zero(*select)) select->setCondition(builder.CreateFreeze(compare));
    }
  }
}

}  // namespace weft::compiler
