#include "compiler/frontend/wide_conversions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/ir.h"

namespace weft::compiler {
namespace {

using namespace llvm;

/// Converts the 64 most significant bits and scales the result. The lowest of those bits also records whether any bit
/// below it is set, so that the one rounding is correct.
Value* convert_wide_to_floating_point(IRBuilder<>& builder, Value* integer, bool is_signed, Type* result_type) {
  Type* wide = result_type->getWithNewType(builder.getInt128Ty());
  Type* word = result_type->getWithNewType(builder.getInt64Ty());
  Type* double_type = result_type->getWithNewType(builder.getDoubleTy());
  // Every integer in the range of half is exact as a float.
  Type* type =
      result_type->getScalarType()->isHalfTy() ? result_type->getWithNewType(builder.getFloatTy()) : result_type;
  integer = builder.CreateIntCast(integer, wide, is_signed);
  Value* magnitude = is_signed ? builder.CreateBinaryIntrinsic(Intrinsic::abs, integer, builder.getFalse()) : integer;
  Value* high = builder.CreateTrunc(builder.CreateLShr(magnitude, 64), word);
  Value* shift = builder.CreateSub(ConstantInt::get(word, 64),
                                   builder.CreateBinaryIntrinsic(Intrinsic::ctlz, high, builder.getFalse()));
  Value* wide_shift = builder.CreateZExt(shift, wide);
  Value* leading_bits = builder.CreateLShr(magnitude, wide_shift);
  Value* is_inexact = builder.CreateICmpNE(builder.CreateShl(leading_bits, wide_shift), magnitude);
  Value* significand = builder.CreateOr(builder.CreateTrunc(leading_bits, word), builder.CreateZExt(is_inexact, word));

  constexpr uint64_t exponent_bias = 1023, fraction_bits = 52;
  Value* scale = builder.CreateShl(builder.CreateAdd(shift, ConstantInt::get(word, exponent_bias)), fraction_bits);
  scale = builder.CreateFPCast(builder.CreateBitCast(scale, double_type), type);
  Value* result = builder.CreateFMul(builder.CreateUIToFP(significand, type), scale);
  if (is_signed) result = builder.CreateSelect(builder.CreateIsNeg(integer), builder.CreateFNeg(result), result);
  return builder.CreateFPCast(result, result_type);
}

/// Converts each half by itself. Both the scaling and the subtraction are exact.
Value* convert_floating_point_to_wide(IRBuilder<>& builder, Value* value, bool is_signed, Type* result_type) {
  Type* wide = result_type->getWithNewType(builder.getInt128Ty());
  Type* word = result_type->getWithNewType(builder.getInt64Ty());
  Type* double_type = result_type->getWithNewType(builder.getDoubleTy());
  value = builder.CreateFPCast(value, double_type);
  Value* magnitude = is_signed ? builder.CreateUnaryIntrinsic(Intrinsic::fabs, value) : value;
  Value* high = builder.CreateFPToUI(builder.CreateFMul(magnitude, ConstantFP::get(double_type, 0x1p-64)), word);
  Value* high_value = builder.CreateFMul(builder.CreateUIToFP(high, double_type), ConstantFP::get(double_type, 0x1p64));
  Value* low = builder.CreateFPToUI(builder.CreateFSub(magnitude, high_value), word);
  Value* result =
      builder.CreateOr(builder.CreateShl(builder.CreateZExt(high, wide), 64), builder.CreateZExt(low, wide));
  if (is_signed) {
    Value* is_negative = builder.CreateFCmpOLT(value, ConstantFP::getZero(double_type));
    result = builder.CreateSelect(is_negative, builder.CreateNeg(result), result);
  }
  return builder.CreateTrunc(result, result_type);
}

}  // namespace

void lower_wide_conversions(Function& function) {
  for (Instruction& conversion : make_early_inc_range(instructions(function))) {
    const bool is_from_integer = isa<SIToFPInst, UIToFPInst>(conversion);
    if (!is_from_integer && !isa<FPToSIInst, FPToUIInst>(conversion)) continue;
    Value* operand = conversion.getOperand(0);
    const unsigned bit_count = (is_from_integer ? operand : &conversion)->getType()->getScalarSizeInBits();
    if (bit_count <= 64 || bit_count > 128) continue;
    IRBuilder<> builder(&conversion);
    const auto convert = is_from_integer ? convert_wide_to_floating_point : convert_floating_point_to_wide;
    replace(conversion, convert(builder, operand, isa<SIToFPInst, FPToSIInst>(conversion), conversion.getType()));
  }
}

}  // namespace weft::compiler
