#include "compiler/transform/freeze_constants.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace weft::compiler {

using namespace llvm;

namespace {

bool is_constant_of_unknown_space(const Use& use, unsigned generic_space) {
  const auto* constant = dyn_cast<Constant>(use);
  if (!constant || constant->getType() != PointerType::get(use->getContext(), generic_space)) return false;
  // A null pointer does fit any space, but an offset from it does not.
  if (isa<ConstantData>(constant)) return isa<GetElementPtrInst>(use.getUser());
  return !isa<GlobalValue>(getUnderlyingObject(constant));
}

}  // namespace

SmallVector<WeakVH> freeze_generic_constants(Function& function, unsigned generic_space) {
  SmallVector<WeakVH> frozen;
  for (Instruction& instruction : instructions(function)) {
    for (Use& use : instruction.operands()) {
      if (!is_constant_of_unknown_space(use, generic_space)) continue;
      Value* constant = use;
      Value* copy = frozen.emplace_back(IRBuilder<>(&function.getEntryBlock().front()).CreateFreeze(constant));
      instruction.replaceUsesOfWith(constant, copy);  // A phi may name one predecessor twice.
    }
  }
  return frozen;
}

}  // namespace weft::compiler
