// Arithmetic, comparisons, logic and bits.
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

constexpr auto binary_operators =
    std::to_array<std::pair<spv::Op, Instruction::BinaryOps>>({{spv::OpIAdd, Instruction::Add},
                                                               {spv::OpISub, Instruction::Sub},
                                                               {spv::OpIMul, Instruction::Mul},
                                                               {spv::OpUDiv, Instruction::UDiv},
                                                               {spv::OpSDiv, Instruction::SDiv},
                                                               {spv::OpUMod, Instruction::URem},
                                                               {spv::OpSRem, Instruction::SRem},
                                                               {spv::OpFAdd, Instruction::FAdd},
                                                               {spv::OpFSub, Instruction::FSub},
                                                               {spv::OpFMul, Instruction::FMul},
                                                               {spv::OpFDiv, Instruction::FDiv},
                                                               {spv::OpBitwiseAnd, Instruction::And},
                                                               {spv::OpBitwiseOr, Instruction::Or},
                                                               {spv::OpBitwiseXor, Instruction::Xor},
                                                               {spv::OpLogicalAnd, Instruction::And},
                                                               {spv::OpLogicalOr, Instruction::Or},
                                                               {spv::OpShiftLeftLogical, Instruction::Shl},
                                                               {spv::OpShiftRightLogical, Instruction::LShr},
                                                               {spv::OpShiftRightArithmetic, Instruction::AShr}});

constexpr auto comparisons =
    std::to_array<std::pair<spv::Op, CmpInst::Predicate>>({{spv::OpIEqual, CmpInst::ICMP_EQ},
                                                           {spv::OpINotEqual, CmpInst::ICMP_NE},
                                                           {spv::OpLogicalEqual, CmpInst::ICMP_EQ},
                                                           {spv::OpLogicalNotEqual, CmpInst::ICMP_NE},
                                                           {spv::OpPtrEqual, CmpInst::ICMP_EQ},
                                                           {spv::OpPtrNotEqual, CmpInst::ICMP_NE},
                                                           {spv::OpULessThan, CmpInst::ICMP_ULT},
                                                           {spv::OpULessThanEqual, CmpInst::ICMP_ULE},
                                                           {spv::OpUGreaterThan, CmpInst::ICMP_UGT},
                                                           {spv::OpUGreaterThanEqual, CmpInst::ICMP_UGE},
                                                           {spv::OpSLessThan, CmpInst::ICMP_SLT},
                                                           {spv::OpSLessThanEqual, CmpInst::ICMP_SLE},
                                                           {spv::OpSGreaterThan, CmpInst::ICMP_SGT},
                                                           {spv::OpSGreaterThanEqual, CmpInst::ICMP_SGE},
                                                           {spv::OpFOrdEqual, CmpInst::FCMP_OEQ},
                                                           {spv::OpFUnordEqual, CmpInst::FCMP_UEQ},
                                                           {spv::OpFOrdNotEqual, CmpInst::FCMP_ONE},
                                                           {spv::OpFUnordNotEqual, CmpInst::FCMP_UNE},
                                                           {spv::OpFOrdLessThan, CmpInst::FCMP_OLT},
                                                           {spv::OpFUnordLessThan, CmpInst::FCMP_ULT},
                                                           {spv::OpFOrdLessThanEqual, CmpInst::FCMP_OLE},
                                                           {spv::OpFUnordLessThanEqual, CmpInst::FCMP_ULE},
                                                           {spv::OpFOrdGreaterThan, CmpInst::FCMP_OGT},
                                                           {spv::OpFUnordGreaterThan, CmpInst::FCMP_UGT},
                                                           {spv::OpFOrdGreaterThanEqual, CmpInst::FCMP_OGE},
                                                           {spv::OpFUnordGreaterThanEqual, CmpInst::FCMP_UGE},
                                                           {spv::OpLessOrGreater, CmpInst::FCMP_ONE},
                                                           {spv::OpOrdered, CmpInst::FCMP_ORD},
                                                           {spv::OpUnordered, CmpInst::FCMP_UNO}});

constexpr auto float_tests = std::to_array<std::pair<spv::Op, const char*>>({{spv::OpIsNan, "isnan"},
                                                                             {spv::OpIsInf, "isinf"},
                                                                             {spv::OpIsFinite, "isfinite"},
                                                                             {spv::OpIsNormal, "isnormal"},
                                                                             {spv::OpSignBitSet, "signbit"}});

Value* binary(Lowering& in, const Op& op, Instruction::BinaryOps operation) {
  Value* left = in.value(op[0]);
  Value* right = in.value(op[1]);
  Type* type = left->getType();
  if (Instruction::isShift(operation)) {
    // A count that is too large gives an unspecified value, where LLVM's shift would give poison.
    require(type->isIntOrIntVectorTy(), invalid, "only integers can be shifted");
    right = in.builder.CreateAnd(in.resized(right, type), ConstantInt::get(type, type->getScalarSizeInBits() - 1));
  }
  auto* result = in.builder.Insert(BinaryOperator::Create(operation, left, right));
  if (isa<OverflowingBinaryOperator>(result)) {
    result->setHasNoSignedWrap(in.reader.decoration(op.result, spv::DecorationNoSignedWrap) != nullptr);
    result->setHasNoUnsignedWrap(in.reader.decoration(op.result, spv::DecorationNoUnsignedWrap) != nullptr);
  }
  return result;
}

Value* float_test(Lowering& in, const char* name, Value* x) {
  Type* type = x->getType();
  Type* answer =
      type->isVectorTy() ? VectorType::getInteger(cast<VectorType>(type)) : static_cast<Type*>(in.builder.getInt32Ty());
  return in.builder.CreateIsNotNull(in.call(name, answer, {number(x)}));
}

/// Combines the elements of a vector, from the first to the last.
Value* reduce(Lowering& in, Instruction::BinaryOps operation, Value* vector) {
  Value* result = in.builder.CreateExtractElement(vector, uint64_t{0});
  for (unsigned i = 1; i < length_of(vector->getType()); ++i) {
    result = in.builder.CreateBinOp(operation, result, in.builder.CreateExtractElement(vector, i));
  }
  return result;
}

/// The remainder that has the sign of the divisor.
Value* modulo(Lowering& in, Value* x, Value* y) {
  auto& builder = in.builder;
  Constant* zero = Constant::getNullValue(x->getType());
  if (x->getType()->isIntOrIntVectorTy()) {
    Value* rest = builder.CreateSRem(x, y);
    Value* opposed = builder.CreateAnd(builder.CreateIsNotNull(rest), builder.CreateIsNeg(builder.CreateXor(rest, y)));
    return builder.CreateAdd(rest, builder.CreateSelect(opposed, y, zero));
  }
  Value* rest = in.call("fmod", x->getType(), {number(x), number(y)});
  Value* opposed =
      builder.CreateAnd(builder.CreateFCmpONE(rest, zero),
                        builder.CreateXor(builder.CreateFCmpOLT(rest, zero), builder.CreateFCmpOLT(y, zero)));
  return in.call("copysign", x->getType(),
                 {number(builder.CreateSelect(opposed, builder.CreateFAdd(rest, y), rest)), number(y)});
}

/// The operations whose result is a low part and a high part.
Value* two_parts(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  Value* x = in.value(op[0]);
  Value* y = in.value(op[1]);
  Value* low = nullptr;
  Value* high = nullptr;
  if (op.code == spv::OpIAddCarry) {
    low = builder.CreateAdd(x, y);
    high = in.resized(builder.CreateICmpULT(low, x), x->getType());
  } else if (op.code == spv::OpISubBorrow) {
    low = builder.CreateSub(x, y);
    high = in.resized(builder.CreateICmpULT(x, y), x->getType());
  } else {
    const Sign sign{op.code == spv::OpSMulExtended};
    low = builder.CreateMul(x, y);
    high = in.call("mul_hi", x->getType(), {number(x, sign), number(y, sign)});
  }
  return builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(in.type(op.type)), low, 0), high, 1);
}

Value* integer_dot(Lowering& in, const Op& op, Sign left, Sign right, bool accumulate) {
  Type* type = in.type(op.type);
  require(type->isIntegerTy(), invalid, "an integer dot product gives an integer");
  const auto widened = [&](Id id, Sign sign) {
    Value* parts = in.value(id);
    if (!parts->getType()->isVectorTy())
      parts = in.builder.CreateBitCast(parts, FixedVectorType::get(in.builder.getInt8Ty(), 4));
    return in.resized(parts, parts->getType()->getWithNewType(type), sign);
  };
  Value* sum = reduce(in, Instruction::Add, in.builder.CreateMul(widened(op[0], left), widened(op[1], right)));
  return accumulate ? in.call("add_sat", type, {number(sum, left), number(in.value(op[2]), left)}) : sum;
}

/// The last two operands are an offset and a count.
Value* bit_field(Lowering& in, const Op& op, const char* name) {
  SmallVector<Typed> arguments;
  for (const Id id : op.words) {
    Value* operand = in.value(id);
    arguments.push_back(
        number(arguments.size() + 2 < op.size() ? operand : in.resized(operand, in.builder.getInt32Ty())));
  }
  return in.call(name, in.type(op.type), arguments);
}

}  // namespace

Lowered lower_arithmetic(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  const auto operand = [&](size_t index) { return in.value(op[index]); };
  if (const auto* operation = look_up(binary_operators, op.code)) return binary(in, op, *operation);
  if (const auto* predicate = look_up(comparisons, op.code))
    return builder.CreateCmp(*predicate, operand(0), operand(1));
  if (const auto* name = look_up(float_tests, op.code)) return float_test(in, *name, operand(0));
  switch (op.code) {
    case spv::OpSNegate: return builder.CreateNeg(operand(0));
    case spv::OpFNegate: return builder.CreateFNeg(operand(0));
    case spv::OpNot:
    case spv::OpLogicalNot:
      require(operand(0)->getType()->isIntOrIntVectorTy(), invalid, "only integers and Booleans can be inverted");
      return builder.CreateNot(operand(0));
    case spv::OpSelect: return builder.CreateSelect(operand(0), operand(1), operand(2));
    case spv::OpAny: return reduce(in, Instruction::Or, in.vector(op[0]));
    case spv::OpAll: return reduce(in, Instruction::And, in.vector(op[0]));
    case spv::OpFRem: return in.call("fmod", in.type(op.type), {number(operand(0)), number(operand(1))});
    case spv::OpFMod:
    case spv::OpSMod: return modulo(in, operand(0), operand(1));
    case spv::OpVectorTimesScalar:
      return builder.CreateFMul(operand(0), builder.CreateVectorSplat(length_of(in.type(op.type)), operand(1)));
    case spv::OpDot:
      if (length_of(operand(0)->getType()) > 4)
        return reduce(in, Instruction::FAdd, builder.CreateFMul(operand(0), operand(1)));
      return in.call("dot", in.type(op.type), {number(operand(0)), number(operand(1))});
    case spv::OpIAddCarry:
    case spv::OpISubBorrow:
    case spv::OpUMulExtended:
    case spv::OpSMulExtended: return two_parts(in, op);
    case spv::OpSDot:
    case spv::OpSDotAccSat: return integer_dot(in, op, Sign::yes, Sign::yes, op.code == spv::OpSDotAccSat);
    case spv::OpUDot:
    case spv::OpUDotAccSat: return integer_dot(in, op, Sign::no, Sign::no, op.code == spv::OpUDotAccSat);
    case spv::OpSUDot:
    case spv::OpSUDotAccSat: return integer_dot(in, op, Sign::yes, Sign::no, op.code == spv::OpSUDotAccSat);
    case spv::OpBitFieldInsert: return bit_field(in, op, "bitfield_insert");
    case spv::OpBitFieldSExtract: return bit_field(in, op, "bitfield_extract_signed");
    case spv::OpBitFieldUExtract: return bit_field(in, op, "bitfield_extract_unsigned");
    case spv::OpBitReverse: return in.call("bit_reverse", in.type(op.type), {number(operand(0))});
    case spv::OpBitCount:
      return in.resized(in.call("popcount", operand(0)->getType(), {number(operand(0))}), in.type(op.type));
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
