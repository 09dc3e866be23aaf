// The part of BlockWidener that divides integers, which no target can do in vectors.

#include <llvm/IR/PatternMatch.h>

#include "compiler/transform/widen/block_widener.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// Floating point with twice the bits gives the exact quotient.
Value* quotient_of_short(WideBuilder& b, bool is_signed, Value* top, Value* bottom) {
  Type* real = b.wide_type(top->getType()->getScalarSizeInBits() <= 16 ? b.getFloatTy() : b.getDoubleTy());
  const auto to_real = [&](Value* value) {
    return is_signed ? b.CreateSIToFP(value, real) : b.CreateUIToFP(value, real);
  };
  Value* ratio = b.CreateFDiv(to_real(top), to_real(bottom));
  return is_signed ? b.CreateFPToSI(ratio, top->getType()) : b.CreateFPToUI(ratio, top->getType());
}

/// The reciprocal is lowered by more than the roundings can raise an estimate, so none is too large. The first is short
/// by at most 2^15 + 1, and a second, from what that leaves, by at most 1.
Value* quotient_of_long(WideBuilder& b, bool is_signed, Value* top, Value* bottom) {
  Type *type = top->getType(), *real = b.wide_type(b.getDoubleTy());
  if (is_signed) {
    const auto size = [&](Value* value) { return b.CreateBinaryIntrinsic(Intrinsic::abs, value, b.getFalse()); };
    Value* quotient = quotient_of_long(b, false, size(top), size(bottom));
    return b.CreateSelect(b.CreateIsNeg(b.CreateXor(top, bottom)), b.CreateNeg(quotient), quotient);
  }
  Value* reciprocal = b.CreateFDiv(ConstantFP::get(real, 1 - 0x1p-50), b.CreateUIToFP(bottom, real));
  Value *quotient = Constant::getNullValue(type), *rest = top;
  for (int round = 0; round < 2; ++round) {
    Value* estimate = b.CreateFPToUI(b.CreateFMul(b.CreateUIToFP(rest, real), reciprocal), type);
    quotient = b.CreateAdd(estimate, quotient);
    rest = b.CreateSub(rest, b.CreateMul(estimate, bottom));
  }
  return b.CreateAdd(quotient, b.CreateZExt(b.CreateICmpUGE(rest, bottom), type));
}

}  // namespace

Value* BlockWidener::vector_division(BinaryOperator& division, unsigned row, Value* mask) {
  Value *top = values_.vector(division.getOperand(0), row), *bottom = values_.vector(division.getOperand(1), row);
  const bool is_signed = is_contained({Instruction::SDiv, Instruction::SRem}, division.getOpcode());
  const bool is_remainder = is_contained({Instruction::SRem, Instruction::URem}, division.getOpcode());
  const auto result = [&](Value* quotient, Value* a, Value* b) {
    return is_remainder ? b_.CreateSub(a, b_.CreateMul(quotient, b)) : quotient;
  };
  const unsigned bits = division.getType()->getIntegerBitWidth();
  // Only AVX-512 converts and multiplies vectors of 64-bit integers.
  const bool has_long_vectors = bits == 64 && b_.target().has_mask_registers;
  if (is_harmless(division) && (!has_long_vectors || match(division.getOperand(1), m_Power2()))) {
    return b_.CreateBinOp(division.getOpcode(), top, bottom);
  }
  if (bits <= 32) return result(quotient_of_short(b_, is_signed, top, bottom), top, bottom);
  if (has_long_vectors) return result(quotient_of_long(b_, is_signed, top, bottom), top, bottom);
  // Most 64-bit operands are ids and sizes, which an int holds.
  Value* is_large = b_.CreateIsNotNull(b_.CreateLShr(b_.CreateFreeze(b_.CreateOr(top, bottom)), 31));
  const auto as_ints = [&] {
    Type* type = b_.wide_type(b_.getInt32Ty());
    Value *a = b_.CreateTrunc(top, type), *b = b_.CreateTrunc(bottom, type);
    return Values{b_.CreateZExt(result(quotient_of_short(b_, true, a, b), a, b), top->getType())};
  };
  return b_.branch(b_.CreateNot(b_.any(b_.narrow(mask, is_large))), as_ints,
                   [&] { return Values{lane_by_lane(division, row, mask)}; })[0];
}

}  // namespace weft::compiler
