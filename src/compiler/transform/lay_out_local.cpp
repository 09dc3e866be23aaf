#include "compiler/transform/lay_out_local.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"

namespace weft::compiler {

using namespace llvm;

SmallVector<Constant*> local_variables(const Function& item) {
  SmallVector<Constant*> variables;
  for (const GlobalVariable& variable : item.getParent()->globals()) {
    variable.removeDeadConstantUsers();
    if (variable.getAddressSpace() == WEFT_LOCAL && !variable.use_empty())
      variables.push_back(const_cast<GlobalVariable*>(&variable));
  }
  return variables;
}

bool uses_local_memory(Function& item) {
  return !param(item, Param::local)->use_empty() || !local_variables(item).empty() ||
         !calls_to(Primitive::group_scratch, item).empty();
}

uint64_t lay_out_local(Function& item, uint64_t most_work_items) {
  const SmallVector<Constant*> variables = local_variables(item);
  convertUsersOfConstantsToInstructions(variables);
  const SmallVector<CallInst*> scratch_calls = calls_to(Primitive::group_scratch, item);
  IRBuilder<> builder(&*item.getEntryBlock().begin());
  uint64_t taken = 0;
  const auto place = [&](uint64_t bytes, Align alignment) {
    taken = alignTo(taken + bytes, std::max(alignment, Align(bytes >= 64 ? 64 : 8)));
    return builder.CreateInBoundsPtrAdd(param(item, Param::local), builder.getInt64(-taken));
  };
  for (Constant* constant : variables) {
    auto* variable = cast<GlobalVariable>(constant);
    const DataLayout& layout = item.getDataLayout();
    Value* address = place(layout.getTypeAllocSize(variable->getValueType()), layout.getPreferredAlign(variable));
    variable->replaceUsesWithIf(address, [](const Use& use) { return isa<Instruction>(use.getUser()); });
  }
  Value* scratch = scratch_calls.empty() ? nullptr : place(8 * most_work_items + 64, Align(64));
  for (CallInst* call : scratch_calls) replace(*call, scratch);
  return taken;
}

}  // namespace weft::compiler
