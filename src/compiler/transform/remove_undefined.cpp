#include "compiler/transform/remove_undefined.h"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>

#include "compiler/ir.h"
#include "compiler/zero_initialise.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// Clang has already folded the likes of `7 / 0` and `(int)1e30f` to poison, and SPIR-V has `OpUndef`.
void define_constant_operands(Instruction& instruction) {
  if (isa<InsertValueInst>(instruction)) return;
  for (Use& operand : instruction.operands()) {
    auto* constant = dyn_cast<Constant>(operand);
    if (constant == nullptr || !(isa<UndefValue>(constant) || constant->containsUndefOrPoisonElement())) continue;
    Type* type = constant->getType();
    operand = match(constant, m_Undef())
                  ? Constant::getNullValue(type)
                  : Constant::replaceUndefsWith(constant, Constant::getNullValue(type->getScalarType()));
  }
}

/// Takes the operand modulo `count`.
void reduce_operand(Instruction& instruction, unsigned operand_index, unsigned count) {
  Value* operand = instruction.getOperand(operand_index);
  const auto is_in_range = [&](const APInt& constant) { return constant.ult(count); };
  if (match(operand, m_CheckedInt(is_in_range)) || match(operand, m_And(m_Value(), m_CheckedInt(is_in_range))) ||
      !isUIntN(operand->getType()->getScalarSizeInBits(), count)) {
    return;
  }
  IRBuilder<> builder(&instruction);
  instruction.setOperand(operand_index, std::has_single_bit(count)
                                            ? builder.CreateAnd(operand, count - 1)
                                            : builder.CreateURem(operand, ConstantInt::get(operand->getType(), count)));
}

/// The fourth element of a 3-element vector, among others.
void define_mask_elements(ShuffleVectorInst& shuffle) {
  SmallVector<int> mask(shuffle.getShuffleMask());
  const unsigned zero_index = match(shuffle.getOperand(1), m_Zero()) ? length_of(shuffle.getOperand(0)->getType()) : 0;
  std::ranges::replace(mask, PoisonMaskElem, static_cast<int>(zero_index));
  shuffle.setShuffleMask(mask);
}

template <class FunctionOrCall>
void drop_value_attributes(FunctionOrCall& holder) {
  AttributeMask promises;
  for (const Attribute::AttrKind kind :
       {Attribute::NoUndef, Attribute::NonNull, Attribute::Range, Attribute::NoFPClass, Attribute::Dereferenceable}) {
    promises.addAttribute(kind);
  }
  holder.removeRetAttrs(promises);
  for (unsigned index = 0; index < holder.arg_size(); ++index) holder.removeParamAttrs(index, promises);
  holder.removeFnAttr(Attribute::NoReturn);
}

void define_call(CallInst& call) {
  drop_value_attributes(call);
  if (call.isLifetimeStartOrEnd()) {
    call.eraseFromParent();
  } else if (is_contained({Intrinsic::ctlz, Intrinsic::cttz, Intrinsic::abs}, call.getIntrinsicID())) {
    call.setArgOperand(1, ConstantInt::getFalse(call.getContext()));
  }
}

/// Clang ends the switch over the ways out of a scope with a default that is truly never taken.
bool is_default_of_switch(const BasicBlock& block) {
  return block.size() == 1 && !pred_empty(&block) && all_of(predecessors(&block), [&](const BasicBlock* predecessor) {
           const auto* choice = dyn_cast<SwitchInst>(predecessor->getTerminator());
           return choice && choice->getDefaultDest() == &block;
         });
}

void replace_with_return(UnreachableInst& unreachable) {
  IRBuilder<> builder(&unreachable);
  Type* type = unreachable.getFunction()->getReturnType();
  builder.CreateRet(type->isVoidTy() ? nullptr : Constant::getNullValue(type));
  unreachable.eraseFromParent();
}

}  // namespace

void remove_undefined(Function& function) {
  drop_value_attributes(function);
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    define_constant_operands(instruction);
    if (!isa<GetElementPtrInst>(instruction)) instruction.dropPoisonGeneratingFlags();
    instruction.dropPoisonGeneratingMetadata();
    instruction.setMetadata(LLVMContext::MD_noundef, nullptr);
    instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
    if (instruction.isShift()) {
      reduce_operand(instruction, 1, instruction.getType()->getScalarSizeInBits());
    } else if (isa<ExtractElementInst, InsertElementInst>(instruction)) {
      reduce_operand(instruction, instruction.getNumOperands() - 1, length_of(instruction.getOperand(0)->getType()));
    } else if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
      define_mask_elements(*shuffle);
    } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
      define_call(*call);
    } else if (auto* variable = dyn_cast<AllocaInst>(&instruction)) {
      variables.push_back(variable);
    } else if (auto* unreachable = dyn_cast<UnreachableInst>(&instruction)) {
      if (!is_default_of_switch(*unreachable->getParent())) replace_with_return(*unreachable);
    }
  }
  for (AllocaInst* variable : variables) zero_initialise(*variable);
}

}  // namespace weft::compiler
