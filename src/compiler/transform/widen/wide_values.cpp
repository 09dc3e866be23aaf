#include "compiler/transform/widen/wide_values.h"

namespace weft::compiler {

using namespace llvm;

bool WideValues::needs_vector(const Value* value) const {
  const Shape& shape = lanes_.along(value);
  return !shape.is_linear() || shape.precision != Shape::exact;
}

Value* WideValues::base(Value* value, unsigned row) {
  if (!isa<Instruction, Argument>(value)) return value;
  const Values& bases = forms_[value].bases;
  return bases[row % bases.size()];
}

Value* WideValues::vector(Value* value, unsigned row) {
  if (needs_vector(value)) {
    const Values& vectors = forms_[value].vectors;
    return vectors[row % vectors.size()];
  }
  const Shape& shape = lanes_.along(value);
  Value* first = base(value, row);
  if (shape.is_uniform()) return b_.splat(first);
  const bool is_pointer = value->getType()->isPointerTy();
  Type* type = is_pointer ? b_.getInt64Ty() : value->getType();
  Constant* offsets = ConstantVector::get(
      map_to_vector(shape.offsets, [&](int32_t offset) -> Constant* { return ConstantInt::getSigned(type, offset); }));
  return is_pointer ? b_.CreateGEP(b_.getInt8Ty(), first, offsets) : b_.CreateAdd(b_.splat(first), offsets);
}

Value* WideValues::base_or_vector(Value* value, unsigned row) {
  return lanes_.along(value).is_uniform() ? base(value, row) : vector(value, row);
}

}  // namespace weft::compiler
