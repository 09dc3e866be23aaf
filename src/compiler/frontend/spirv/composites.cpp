// The making and taking apart of vectors, arrays and structures.
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

Value* extract(Lowering& in, Value* composite, Words path) {
  for (const uint32_t index : path) {
    Type* type = composite->getType();
    require(type->isVectorTy() || ExtractValueInst::getIndexedType(type, index) != nullptr, invalid,
            "an index is out of range");
    composite = type->isVectorTy() ? in.builder.CreateExtractElement(composite, index)
                                   : in.builder.CreateExtractValue(composite, index);
  }
  return composite;
}

Value* insert(Lowering& in, Value* composite, Value* part, Words path) {
  if (path.empty()) return part;
  if (path.size() > 1) part = insert(in, extract(in, composite, path.first(1)), part, path.subspan(1));
  return composite->getType()->isVectorTy() ? in.builder.CreateInsertElement(composite, part, path[0])
                                            : in.builder.CreateInsertValue(composite, part, path[0]);
}

/// A vector may be made of shorter vectors.
Value* construct(Lowering& in, const Op& op) {
  Value* result = PoisonValue::get(in.type(op.type));
  uint32_t next = 0;
  for (const Id id : op.words) {
    Value* part = in.value(id);
    const bool spread = result->getType()->isVectorTy() && part->getType()->isVectorTy();
    for (uint32_t i = 0; i < (spread ? length_of(part->getType()) : 1); ++i, ++next) {
      result = insert(in, result, spread ? extract(in, part, {&i, 1}) : part, {&next, 1});
    }
  }
  return result;
}

/// The two vectors may differ in length, so the elements move one by one.
Value* shuffle(Lowering& in, const Op& op) {
  const uint32_t first_length = length_of(in.vector(op[0])->getType());
  require(in.type(op.type)->isVectorTy(), invalid, "a shuffle gives a vector");
  Value* result = UndefValue::get(in.type(op.type));
  for (const auto [place, index] : enumerate(op.from(2))) {
    if (index == UINT32_MAX) continue;
    Value* element = index < first_length ? in.builder.CreateExtractElement(in.vector(op[0]), index)
                                          : in.builder.CreateExtractElement(in.vector(op[1]), index - first_length);
    result = in.builder.CreateInsertElement(result, element, place);
  }
  return result;
}

/// Types that match logically differ at most in packing.
Value* copy_logical(Lowering& in, Value* value, Type* type) {
  if (value->getType() == type) return value;
  require(type->isAggregateType(), invalid, "the types of a logical copy do not match");
  Value* result = PoisonValue::get(type);
  for (uint32_t i = 0; Type* part = ExtractValueInst::getIndexedType(type, i); ++i) {
    result = insert(in, result, copy_logical(in, extract(in, value, {&i, 1}), part), {&i, 1});
  }
  return result;
}

}  // namespace

Lowered lower_composite(Lowering& in, const Op& op) {
  switch (op.code) {
    case spv::OpCopyObject: return in.value(op[0]);
    case spv::OpCopyLogical: return copy_logical(in, in.value(op[0]), in.type(op.type));
    case spv::OpCompositeConstruct: return construct(in, op);
    case spv::OpCompositeExtract: return extract(in, in.value(op[0]), op.from(1));
    case spv::OpCompositeInsert: return insert(in, in.value(op[1]), in.value(op[0]), op.from(2));
    case spv::OpVectorShuffle: return shuffle(in, op);
    case spv::OpVectorExtractDynamic: return in.builder.CreateExtractElement(in.vector(op[0]), in.value(op[1]));
    case spv::OpVectorInsertDynamic:
      return in.builder.CreateInsertElement(in.vector(op[0]), in.value(op[1]), in.value(op[2]));
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
