#include "compiler/transform/make_exact.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/ir.h"
#include "compiler/transform/remove_undefined.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// A divisor of 0 acts as 1, and one of -1 never reaches the hardware.
void guard_division(Instruction& division) {
  Value* divisor = division.getOperand(1);
  const APInt* constant = nullptr;
  if (match(divisor, m_APInt(constant)) && !constant->isZero() && !constant->isAllOnes()) return;
  IRBuilder<> builder(&division);
  Constant* one = ConstantInt::get(division.getType(), 1);
  divisor = builder.CreateFreeze(divisor);
  if (division.getOpcode() == Instruction::UDiv || division.getOpcode() == Instruction::URem) {
    division.setOperand(1, builder.CreateBinaryIntrinsic(Intrinsic::umax, divisor, one));
    return;
  }
  division.setOperand(1,
                      builder.CreateSelect(builder.CreateICmpULE(builder.CreateAdd(divisor, one), one), one, divisor));
  if (division.getOpcode() == Instruction::SDiv) {
    Value* negates = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(division.getType()));
    division.setOperand(
        0, builder.CreateSelect(negates, builder.CreateNeg(division.getOperand(0)), division.getOperand(0)));
    division.dropPoisonGeneratingFlags();
  }
}

/// Clamps to the range of the result, or of an `int` where that is narrower and so wraps as it does elsewhere.
void bound_conversion(CastInst& conversion) {
  IRBuilder<> builder(&conversion);
  Value* value = conversion.getOperand(0);
  if (value->getType()->getScalarType()->isHalfTy()) {
    value = builder.CreateFPExt(value, value->getType()->getWithNewType(builder.getFloatTy()));
  }
  const unsigned result_bits = conversion.getType()->getScalarSizeInBits(), bits = std::max(result_bits, 32U);
  const bool is_signed = isa<FPToSIInst>(conversion) || result_bits < bits;
  const auto limit = [&](const APInt& integer) {
    APFloat real(value->getType()->getScalarType()->getFltSemantics());
    real.convertFromAPInt(integer, is_signed, APFloat::rmTowardZero);
    return ConstantFP::get(value->getType(), real);
  };
  Constant* least = limit(is_signed ? APInt::getSignedMinValue(bits) : APInt::getMinValue(bits));
  Constant* most = limit(is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  value = builder.CreateSelect(builder.CreateFCmpOGT(value, least), value, least);
  value = builder.CreateSelect(builder.CreateFCmpOLT(value, most), value, most);
  Type* type = conversion.getType()->getWithNewBitWidth(bits);
  value = is_signed ? builder.CreateFPToSI(value, type) : builder.CreateFPToUI(value, type);
  replace(conversion, builder.CreateTrunc(value, conversion.getType()));
}

/// The library ignores the result wherever its own conversions are out of range.
void freeze_conversion(Instruction& conversion) {
  IRBuilder<> builder(&conversion);
  replace(conversion, builder.CreateFreeze(builder.Insert(conversion.clone())));
}

void make_call_exact(CallInst& call, bool has_fma) {
  call.setCallingConv(CallingConv::C);
  for (unsigned i = 0; i < call.arg_size(); ++i) call.removeParamAttr(i, Attribute::NoAlias);
  IRBuilder<> builder(&call);
  const auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  switch (call.getIntrinsicID()) {
    case Intrinsic::fmuladd:
      return replace(call, has_fma ? builder.CreateFMA(operand(0), operand(1), operand(2))
                                   : builder.CreateFAdd(builder.CreateFMul(operand(0), operand(1)), operand(2)));
    case Intrinsic::assume:
    case Intrinsic::trap:
    case Intrinsic::debugtrap:
    case Intrinsic::experimental_noalias_scope_decl: call.eraseFromParent(); return;
    default: return;
  }
}

}  // namespace

void make_exact(llvm::Module& module, bool has_fma) {
  for (Function& function : module) {
    function.setCallingConv(CallingConv::C);
    if (function.isDeclaration()) continue;
    for (Argument& argument : function.args()) argument.removeAttr(Attribute::NoAlias);
    if (!is_builtin_function(function)) remove_undefined(function);
    const StringRef name = function.getName();
    const bool bounds_itself = is_builtin_function(function) && (!name.contains("convert_") || name.contains("_sat"));
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (isa<FPMathOperator>(instruction)) instruction.copyFastMathFlags(FastMathFlags());
      for (const unsigned kind : {LLVMContext::MD_fpmath, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias}) {
        instruction.setMetadata(kind, nullptr);
      }
      // An unsigned index such as `get_global_id(0) - 1` may wrap to a step backwards.
      if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
        address->setNoWrapFlags(address->getNoWrapFlags().withoutNoUnsignedWrap());
      }
      // Nothing else can see a private variable; `volatile` on one only steers some GPU's register allocator.
      if (instruction.isVolatile() && isa<LoadInst, StoreInst>(instruction) &&
          getLoadStoreAddressSpace(&instruction) == WEFT_PRIVATE) {
        isa<LoadInst>(instruction) ? cast<LoadInst>(instruction).setVolatile(false)
                                   : cast<StoreInst>(instruction).setVolatile(false);
      }
      if (instruction.isIntDivRem()) {
        guard_division(instruction);
      } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
        bounds_itself ? freeze_conversion(instruction) : bound_conversion(cast<CastInst>(instruction));
      } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
        make_call_exact(*call, has_fma);
      }
    }
  }
}

}  // namespace weft::compiler
