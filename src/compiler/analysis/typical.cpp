#include "compiler/analysis/typical.h"

#include <llvm/Analysis/ConstantFolding.h>

namespace weft::compiler {

using namespace llvm;

Constant* typical_value(Value* value, const Typical& typical, unsigned depth) {
  if (auto* constant = dyn_cast<Constant>(value)) return constant;
  if (const auto* argument = dyn_cast<Argument>(value)) {
    return value->getType()->isIntegerTy()
               ? ConstantInt::get(value->getType(), typical.parameters[argument->getArgNo()])
               : nullptr;
  }
  auto* step = cast<Instruction>(value);
  if (depth == 0 || !is_movable(*step)) return nullptr;
  if (const auto offset = record_offset(step)) {
    Constant* record =
        ConstantDataArray::get(step->getContext(), ArrayRef(typical.record.data(), typical.record.size()));
    return ConstantFoldLoadFromConst(record, step->getType(), APInt(64, *offset), step->getDataLayout());
  }
  if (isa<LoadInst>(step)) return Constant::getNullValue(step->getType());
  SmallVector<Constant*> operands;
  for (Value* operand : step->operand_values()) {
    if (!operands.emplace_back(typical_value(operand, typical, depth - 1))) return nullptr;
  }
  return ConstantFoldInstOperands(step, operands, step->getDataLayout());
}

}  // namespace weft::compiler
