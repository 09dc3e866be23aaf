// Conversions of numbers and of pointers.
#include "abi/query.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

Value* convert(Lowering& in, const Op& op, Sign from, Sign to) {
  Value* value = in.value(op[0]);
  Type* type = in.type(op.type);
  const Typed argument = number(value, from);
  mangled(type, to);
  require(length_of(type) == length_of(value->getType()), invalid, "a conversion changes the length of a vector");
  const bool saturated =
      type->isIntOrIntVectorTy() && (op.code == spv::OpSatConvertSToU || op.code == spv::OpSatConvertUToS ||
                                     in.reader.decoration(op.result, spv::DecorationSaturatedConversion) != nullptr);
  const Operands* rounding = in.reader.decoration(op.result, spv::DecorationFPRoundingMode);
  if (!saturated && rounding == nullptr) {
    return in.builder.CreateCast(CastInst::getCastOpcode(value, from == Sign::yes, type, to == Sign::yes), value, type);
  }
  return in.call(concat("convert_", type_name(type, to == Sign::yes), saturated ? "_sat" : "",
                        rounding != nullptr ? rounding_suffix((*rounding)[0]) : ""),
                 type, {argument});
}

Value* reinterpret(Lowering& in, Value* value, Type* type) {
  auto& builder = in.builder;
  if (value->getType()->isPointerTy() && type->isPointerTy()) return builder.CreateAddrSpaceCast(value, type);
  if (value->getType()->isPointerTy()) value = builder.CreatePtrToInt(value, builder.getInt64Ty());
  if (!type->isPointerTy()) return builder.CreateBitCast(value, type);
  return builder.CreateIntToPtr(builder.CreateBitCast(value, builder.getInt64Ty()), type);
}

Value* checked_narrowing(Lowering& in, const Op& op) {
  const unsigned space = address_space_of(op[1]);
  const char* name = space == WEFT_GLOBAL ? "__to_global" : space == WEFT_LOCAL ? "__to_local" : "__to_private";
  return in.call_plain(name, in.type(op.type), {in.pointer(op[0])});
}

}  // namespace

Lowered lower_conversion(Lowering& in, const Op& op) {
  switch (op.code) {
    case spv::OpConvertFToU:
    case spv::OpConvertUToF:
    case spv::OpUConvert: return convert(in, op, Sign::no, Sign::no);
    case spv::OpConvertFToS:
    case spv::OpConvertSToF:
    case spv::OpSConvert:
    case spv::OpFConvert: return convert(in, op, Sign::yes, Sign::yes);
    case spv::OpSatConvertSToU: return convert(in, op, Sign::yes, Sign::no);
    case spv::OpSatConvertUToS: return convert(in, op, Sign::no, Sign::yes);
    case spv::OpConvertPtrToU: return in.builder.CreatePtrToInt(in.pointer(op[0]), in.type(op.type));
    case spv::OpConvertUToPtr: return in.builder.CreateIntToPtr(in.value(op[0]), in.type(op.type));
    case spv::OpBitcast:
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr: return reinterpret(in, in.value(op[0]), in.type(op.type));
    case spv::OpGenericCastToPtrExplicit: return checked_narrowing(in, op);
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
