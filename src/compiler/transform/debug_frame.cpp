#include "compiler/transform/debug_frame.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/cache.h"
#include "support/journal.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr const char* marker_name = "__weft_variable";

void name_source_file(llvm::Module& module, const std::string& name) {
  DebugInfoFinder found;
  found.processModule(module);
  SmallPtrSet<DIFile*, 2> files;
  for (const DIScope* scope : concat<DIScope* const>(found.subprograms(), found.scopes())) {
    if (scope->getFilename() == StringRef(main_source_name)) files.insert(scope->getFile());
  }
  for (DIFile* file : files) {
    const std::string folder = cache_store_source(name, file->getSource().value_or(""));
    file->replaceOperandWith(0, MDString::get(module.getContext(), folder.empty() ? name : folder + '/' + name));
  }
}

}  // namespace

void DebugFrame::mark(Function& item) {
  for (Instruction& instruction : instructions(item)) {
    if (const DILocation* location = instruction.getDebugLoc())
      kernel_ = location->getInlinedAtScope()->getSubprogram();
    for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) {
      if (record.isDbgDeclare() && isa_and_nonnull<AllocaInst>(record.getAddress())) {
        variables_.push_back({record.getAddress(), record.getVariable(), record.getDebugLoc()});
      }
    }
    instruction.dropDbgRecords();
  }
  if (!kernel_) return;
  // Local variables become the frame's, and those of other kernels are gone. What stays has its address.
  SmallVector<Metadata*> constants;
  DIBuilder describer(*item.getParent());
  for (GlobalVariable& variable : item.getParent()->globals()) {
    SmallVector<DIGlobalVariableExpression*> descriptions;
    variable.getDebugInfo(descriptions);
    if (variable.getAddressSpace() != WEFT_LOCAL) append_range(constants, descriptions);
    if (variable.getAddressSpace() != WEFT_LOCAL || descriptions.empty()) continue;
    const DIGlobalVariable& local = *descriptions[0]->getVariable();
    variables_.push_back(
        {&variable,
         describer.createAutoVariable(kernel_, local.getName(), local.getFile(), local.getLine(), local.getType()),
         DILocation::get(item.getContext(), local.getLine(), 0, kernel_)});
    variable.eraseMetadata(LLVMContext::MD_dbg);
  }
  kernel_->getUnit()->replaceGlobalVariables(MDTuple::get(item.getContext(), constants));

  IRBuilder<> builder(item.getContext());
  const FunctionCallee marker =
      item.getParent()->getOrInsertFunction(marker_name, builder.getVoidTy(), builder.getInt32Ty(), builder.getPtrTy());
  SmallVector<Instruction*> starts{&*item.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
  for (CallInst* barrier : calls_to(Primitive::barrier, item)) starts.push_back(barrier->getNextNode());
  for (const auto [index, variable] : enumerate(variables_)) {
    if (auto* own = dyn_cast<AllocaInst>(variable.address))
      own->moveBefore(item.getEntryBlock(), item.getEntryBlock().begin());
    for (Instruction* start : starts) {
      builder.SetInsertPoint(start);
      builder.SetCurrentDebugLocation({});
      builder.CreateCall(marker,
                         {builder.getInt32(index), builder.CreateAddrSpaceCast(variable.address, builder.getPtrTy())});
    }
  }
}

void DebugFrame::finish(Function& entry, const std::string& kernel) {
  if (!kernel_) return;
  llvm::Module& module = *entry.getParent();
  kernel_->replaceLinkageName(nullptr);
  entry.setSubprogram(kernel_);
  IRBuilder<> builder(&*entry.getEntryBlock().begin());
  DIBuilder describer(module);
  SmallVector<AllocaInst*> pointers;
  for (const Variable& variable : variables_) {
    describer.insertDeclare(pointers.emplace_back(builder.CreateAlloca(builder.getPtrTy())), variable.description,
                            describer.createExpression({dwarf::DW_OP_deref}), variable.location,
                            entry.getEntryBlock().getTerminator()->getIterator());
  }
  if (Function* marker = module.getFunction(marker_name)) {
    for (User* user : make_early_inc_range(marker->users())) {
      auto* call = cast<CallInst>(user);
      IRBuilder<>(call).CreateStore(call->getArgOperand(1),
                                    pointers[cast<ConstantInt>(call->getArgOperand(0))->getZExtValue()]);
      call->eraseFromParent();
    }
  }
  name_source_file(module, kernel + ".cl");
}

}  // namespace weft::compiler
