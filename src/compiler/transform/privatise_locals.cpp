#include "compiler/transform/privatise_locals.h"

#include <llvm/IR/ReplaceConstant.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/transform/lay_out_local.h"
#include "compiler/zero_initialise.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool is_local(const Value* value) {
  return value->getType()->isPtrOrPtrVectorTy() && value->getType()->getPointerAddressSpace() == WEFT_LOCAL;
}

bool is_plain_use(const Use& use) {
  const auto* user = cast<Instruction>(use.getUser());
  const bool is_address = getLoadStorePointerOperand(user) == use && !user->isAtomic();
  return isa<GlobalVariable, GetElementPtrInst, PHINode, SelectInst>(use) &&
         (is_address || isa<GetElementPtrInst, PHINode, SelectInst, ICmpInst>(user));
}

}  // namespace

void privatise_locals(Function& item) {
  const SmallVector<Constant*> variables = local_variables(item);
  convertUsersOfConstantsToInstructions(variables);
  SmallVector<Instruction*> addresses;
  for (Instruction& step : instructions(item)) {
    if (any_of(step.operands(), [](const Use& use) { return is_local(use) && !is_plain_use(use); })) return;
    if (isa<StoreInst>(step) && is_local(step.getOperand(0))) return;
    if (is_local(&step)) addresses.push_back(&step);
  }
  IRBuilder<> builder(&*item.getEntryBlock().begin());
  for (Constant* constant : variables) {
    auto* variable = cast<GlobalVariable>(constant);
    AllocaInst* own = builder.CreateAlloca(variable->getValueType());
    own->setAlignment(item.getDataLayout().getPreferredAlign(variable));
    zero_initialise(*own);
    for (Use& use : make_early_inc_range(variable->uses())) {
      const auto* user = dyn_cast<Instruction>(use.getUser());
      if (user && user->getFunction() == &item) use.set(own);
    }
  }
  for (Instruction* address : addresses) {
    if (isa<GetElementPtrInst, PHINode, SelectInst>(address)) address->mutateType(builder.getPtrTy());
  }
}

}  // namespace weft::compiler
