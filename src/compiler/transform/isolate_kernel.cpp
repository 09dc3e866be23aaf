#include "compiler/transform/isolate_kernel.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/analysis/item.h"
#include "compiler/facts.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/library.h"
#include "compiler/transform/lower_printf.h"

namespace weft::compiler {

using namespace llvm;

namespace {

void check(Error error) {
  if (error) report_fatal_error(std::move(error));
}

SetVector<GlobalObject*> reached_from(Function& root) {
  SetVector<GlobalObject*> reached;
  reached.insert(&root);
  for (size_t i = 0; i < reached.size(); ++i) {
    check(reached[i]->materialize());
    reached.insert_range(referenced_by(*reached[i]));
  }
  return reached;
}

Value* load_argument(IRBuilder<>& builder, const KernelInfo& kernel, const ArgInfo& info, const Argument& parameter) {
  const Function& item = *builder.GetInsertBlock()->getParent();
  const uint64_t offset = record_offset_of(info);
  const auto slot = [&] {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), param(item, Param::record), offset);
  };
  if (Type* type = parameter.getParamByValType()) {
    AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    builder.CreateMemCpy(copy, copy->getAlign(), slot(), commonAlignment(Align(alignof(LaunchHeader)), offset),
                         info.size);
    return copy;
  }
  if (info.kind == ArgKind::image && kernel.enqueues) {
    Value* block = load_from_record(builder, parameter.getType(), offsetof(LaunchHeader, lasting_block));
    return builder.CreatePtrAdd(block, builder.getInt64(info.offset));
  }
  if (info.kind == ArgKind::image) return builder.CreateAddrSpaceCast(slot(), parameter.getType());
  if (info.kind == ArgKind::local) {
    return builder.CreateInBoundsPtrAdd(param(item, Param::local),
                                        load_from_record(builder, builder.getInt64Ty(), offset));
  }
  return load_from_record(builder, parameter.getType(), offset);
}

}  // namespace

uint64_t record_offset_of(const ArgInfo& argument) { return sizeof(LaunchHeader) + argument.offset; }

void keep_only(Function& root) {
  const SetVector<GlobalObject*> reached = reached_from(root);
  SmallVector<GlobalObject*> others;
  for (GlobalObject& object : root.getParent()->global_objects()) {
    if (reached.contains(&object)) continue;
    others.push_back(&object);
    if (auto* function = dyn_cast<Function>(&object)) function->deleteBody();
    if (auto* variable = dyn_cast<GlobalVariable>(&object)) variable->setInitializer(nullptr);
    object.setLinkage(GlobalValue::ExternalLinkage);  // Reading a module with debug information verifies it.
  }
  check(root.getParent()->materializeAll());
  for (GlobalObject* object : others) {
    object->replaceAllUsesWith(PoisonValue::get(object->getType()));
    object->eraseFromParent();
  }
}

std::unique_ptr<llvm::Module> isolate_kernel(const Module& module, const KernelInfo& kernel, LLVMContext& context) {
  auto loaded = getLazyBitcodeModule(MemoryBufferRef(module.bitcode, "program"), context);
  check(loaded.takeError());
  std::unique_ptr<llvm::Module> portable = std::move(*loaded);
  keep_only(*portable->getFunction(kernel.name));
  lower_printf(*portable);
  link_builtins(*portable, module.options.relaxed_math);
  return portable;
}

Function* wrap_kernel(llvm::Module& module, const KernelInfo& kernel, Type* index) {
  Function* callee = module.getFunction(kernel.name);
  callee->setName("");
  Function* item = create_item_function(module, index, "item");
  param(*item, Param::record)
      ->addAttr(Attribute::getWithDereferenceableBytes(module.getContext(), sizeof(LaunchHeader) + kernel.block_size));
  param(*item, Param::record)->addAttr(Attribute::getWithAlignment(module.getContext(), Align(alignof(LaunchHeader))));
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "entry", item));
  SmallVector<Value*> arguments;
  for (const auto& [info, parameter] : zip_equal(kernel.args, callee->args())) {
    arguments.push_back(load_argument(builder, kernel, info, parameter));
    parameter.removeAttr(Attribute::ByVal);
  }
  builder.CreateCall(callee, arguments);
  builder.CreateRetVoid();
  return item;
}

}  // namespace weft::compiler
