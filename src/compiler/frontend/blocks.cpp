#include "compiler/frontend/blocks.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "abi/enqueue.h"
#include "compiler/frontend/portable_ir.h"

namespace weft::compiler {
namespace {

using namespace llvm;

/// The operands through which the built-ins are given a block's kernel.
SmallVector<Use*> block_operands(llvm::Module& module) {
  SmallVector<Use*> operands;
  for (Function& builtin : module) {
    if (!builtin.getName().starts_with("__enqueue_kernel_") && !builtin.getName().starts_with("__get_kernel_"))
      continue;
    for (User* user : builtin.users()) {
      auto* call = dyn_cast<CallInst>(user);
      if (call == nullptr) continue;
      for (Use& operand : call->args()) {
        const auto* kernel = dyn_cast<Function>(operand->stripPointerCasts());
        if (kernel != nullptr && is_kernel(*kernel)) operands.push_back(&operand);
      }
    }
  }
  return operands;
}

bool needs_uniform_groups(const Function& function) {
  return is_kernel(function) && function.getFnAttribute(uniform_groups_attribute).getValueAsBool();
}

void number_kernels(llvm::Module& module) {
  const SmallVector<Use*> operands = block_operands(module);
  const bool uniform = !operands.empty() && any_of(module, needs_uniform_groups);
  DenseMap<Function*, uint64_t> numbers;
  for (Use* operand : operands) {
    auto* kernel = cast<Function>(operand->get()->stripPointerCasts());
    const uint64_t number = numbers.try_emplace(kernel, numbers.size()).first->second;
    kernel->setName(block_kernel_name(number));
    kernel->addFnAttr(hidden_attribute);
    kernel->addFnAttr(uniform_groups_attribute, uniform ? "true" : "false");
    Constant* integer = ConstantInt::get(Type::getInt64Ty(module.getContext()), number);
    operand->set(ConstantExpr::getIntToPtr(integer, operand->get()->getType()));
  }
}

void forget_addresses(llvm::Module& module) {
  // A block without captures is a constant, whose copies nothing can tell apart.
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getName().starts_with("__block_literal_global")) {
      variable.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    }
  }
  for (Function& function : module) {
    if (!function.getName().contains("_block_invoke")) continue;
    for (User* user : to_vector(function.users())) {
      if (isa<ConstantExpr>(user)) user->replaceAllUsesWith(Constant::getNullValue(user->getType()));
    }
    function.removeDeadConstantUsers();
  }
}

}  // namespace

void lower_blocks(llvm::Module& module) {
  number_kernels(module);
  forget_addresses(module);
}

}  // namespace weft::compiler
