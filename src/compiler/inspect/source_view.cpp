#include "compiler/inspect/source_view.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool is_inlined(const CallInst& call) {
  const Function* callee = call.getCalledFunction();
  if (!callee || callee->isDeclaration()) return false;
  const StringRef name = builtin_name(call);
  if (name.empty()) return true;
  const auto mentions = [&](const char* word) { return name.contains(word); };
  return !callee->hasFnAttribute(Attribute::NoInline) && !callee->getName().contains("ocl_image") &&
         none_of(std::array{"pipe", "printf", "queue", "event", "ndrange", "__get_kernel"}, mentions) &&
         any_of(call.args(), [](const Value* argument) { return argument->getType()->isPointerTy(); });
}

}  // namespace

void flatten(Function& kernel) {
  for (bool more = true; std::exchange(more, false);) {
    SmallVector<CallInst*> calls;
    for (Instruction& instruction : instructions(kernel)) {
      if (auto* call = dyn_cast<CallInst>(&instruction); call && is_inlined(*call)) calls.push_back(call);
    }
    for (CallInst* call : reverse(calls)) {
      InlineFunctionInfo info;
      more |= InlineFunction(*call, info, false, nullptr, false).isSuccess();
    }
  }
  removeUnreachableBlocks(kernel);
}

StringRef builtin_name(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && is_builtin_function(*callee) ? callee->getName().split('(').first : "";
}

SourcePlace place_of(const DILocation* location) {
  if (!location || location->getLine() == 0) return {};
  StringRef rest = location->getSource().value_or("");
  for (unsigned line = 1; line < location->getLine() && !rest.empty(); ++line) rest = rest.split('\n').second;
  constexpr size_t longest_line = 400;
  return {location->getFilename().str(), location->getLine(), location->getColumn(),
          rest.split('\n').first.trim().take_front(longest_line).str()};
}

const DIVariable* variable_of(const Value& object) {
  if (const auto* global = dyn_cast<GlobalVariable>(&object)) {
    SmallVector<DIGlobalVariableExpression*> found;
    global->getDebugInfo(found);
    return found.empty() ? nullptr : found[0]->getVariable();
  }
  const auto declarations = findDVRDeclares(const_cast<Value*>(&object));
  return declarations.empty() ? nullptr : declarations.front()->getVariable();
}

SmallVector<Value*, 2> roots_of(Value* pointer) {
  SmallVector<Value*, 2> roots;
  SmallSetVector<Value*, 8> steps;
  steps.insert(pointer);
  for (size_t i = 0; i < steps.size(); ++i) {
    Value* step = steps[i];
    if (isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(step)) {
      steps.insert(cast<User>(step)->getOperand(0));
    } else if (isa<PHINode, SelectInst>(step)) {
      steps.insert_range(drop_begin(cast<User>(step)->operand_values(), isa<SelectInst>(step) ? 1 : 0));
    } else {
      roots.push_back(step);
    }
  }
  return roots;
}

}  // namespace weft::compiler
