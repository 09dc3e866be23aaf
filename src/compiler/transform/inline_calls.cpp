#include "compiler/transform/inline_calls.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/ir.h"
#include "compiler/transform/isolate_kernel.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool stays_a_call(const Function& function) {
  return function.isDeclaration() || (is_builtin_function(function) && function.hasFnAttribute(Attribute::NoInline));
}

/// Inlines the function's present calls of the program's functions, or those of the library too.
bool inline_level(Function& function, bool builtins) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const Function* callee = call ? call->getCalledFunction() : nullptr;
    if (callee && !stays_a_call(*callee) && (builtins || !is_builtin_function(*callee))) calls.push_back(call);
  }
  // From the back, so that splitting a long block moves few instructions each time.
  for (CallInst* call : reverse(calls)) {
    InlineFunctionInfo info;
    if (const InlineResult result = InlineFunction(*call, info, false, nullptr, false); !result.isSuccess()) {
      report_fatal_error(Twine("a call cannot be inlined: ") + result.getFailureReason());
    }
  }
  return !calls.empty();
}

void fold_device_queries(Function& function, bool has_fma, bool is_gpu) {
  for (CallInst* call : calls_to(Primitive::query, function)) {
    const auto* query = dyn_cast<ConstantInt>(call->getArgOperand(0));
    if (!query || !(query->equalsInt(WEFT_HAS_FMA) || query->equalsInt(WEFT_IS_GPU))) continue;
    replace(*call, ConstantInt::get(call->getType(), query->equalsInt(WEFT_HAS_FMA) ? has_fma : is_gpu));
  }
}

}  // namespace

void fold_facts(Function& item, const Facts& facts) {
  const DataLayout& layout = item.getDataLayout();
  for (Instruction& load : make_early_inc_range(instructions(item))) {
    const std::optional<uint64_t> offset = record_offset(&load);
    if (!offset) continue;
    load.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(item.getContext(), {}));
    const uint64_t size = layout.getTypeStoreSize(load.getType());
    const auto* bytes = reinterpret_cast<const uint8_t*>(facts.known(*offset, size));
    if (!bytes) continue;
    Constant* data = ConstantDataArray::get(item.getContext(), ArrayRef(bytes, size));
    if (Constant* value = ConstantFoldLoadFromConst(data, load.getType(), layout)) {
      replace(load, value);
    }
  }
}

void inline_calls(Function& item, const Facts& facts, bool has_fma, bool is_gpu, bool optimise, Optimiser& optimiser) {
  for (Function& function : *item.getParent()) {
    if (function.isDeclaration() || &function == &item) continue;
    fold_device_queries(function, has_fma, is_gpu);
    if (optimise && !is_builtin_function(function)) optimiser.run(function, "sroa,simplifycfg");
  }
  fold_facts(item, facts);
  while (inline_level(item, false)) continue;
  if (optimise) optimiser.run(item, "sroa");
  const auto uses_images = [](const Function& function) { return function.getName().contains("ocl_image"); };
  const bool folds_between = any_of(*item.getParent(), uses_images);
  do {
    if (!folds_between) continue;
    fold_facts(item, facts);
    optimiser.run(item, "instsimplify");
  } while (inline_level(item, true));
  keep_only(item);
  for (Function& slow_path : *item.getParent()) {
    if (slow_path.isDeclaration() || &slow_path == &item) continue;
    while (inline_level(slow_path, true)) continue;
  }
  keep_only(item);
}

void inline_everything(Function& function) {
  while (inline_level(function, true)) continue;
  keep_only(function);
}

}  // namespace weft::compiler
