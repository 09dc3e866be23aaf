#include "compiler/zero_initialise.h"

#include <llvm/IR/IRBuilder.h>

namespace weft::compiler {

using namespace llvm;

namespace {

/// Whether the first instruction to use the variable is in its block and stores all of it, as for a parameter.
bool is_initialised_at_once(const AllocaInst& variable) {
  const Instruction* first = nullptr;
  for (const User* user : variable.users()) {
    const auto* access = cast<Instruction>(user);
    if (access->getParent() == variable.getParent() && (!first || access->comesBefore(first))) first = access;
  }
  const auto* store = dyn_cast_or_null<StoreInst>(first);
  return store && store->getPointerOperand() == &variable && !variable.isArrayAllocation() &&
         store->getValueOperand()->getType() == variable.getAllocatedType();
}

}  // namespace

void zero_initialise(AllocaInst& variable) {
  const std::optional<TypeSize> size = variable.getAllocationSize(variable.getDataLayout());
  if (!size || is_initialised_at_once(variable)) return;
  IRBuilder<> builder(variable.getNextNode());
  builder.SetCurrentDebugLocation({});
  Type* type = variable.getAllocatedType();
  if (type->isAggregateType() || variable.isArrayAllocation()) {
    variable.setAlignment(std::max(variable.getAlign(), Align(sizeof(int32_t))));  // For stores of whole words.
    builder.CreateMemSet(&variable, builder.getInt8(0), size->getFixedValue(), variable.getAlign());
  } else {
    builder.CreateAlignedStore(Constant::getNullValue(type), &variable, variable.getAlign());
  }
}

}  // namespace weft::compiler
