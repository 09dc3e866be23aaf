#include "compiler/analysis/item.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "abi/query.h"

namespace weft::compiler {

using namespace llvm;

namespace {

std::optional<uint64_t> offset_from(Param base, const Value* value) {
  const auto* load = dyn_cast<LoadInst>(value);
  if (!load) return {};
  int64_t offset = 0;
  const Value* root = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
  const auto* argument = dyn_cast<Argument>(root);
  if (!argument || argument->getArgNo() != static_cast<unsigned>(base) || offset < 0) return {};
  return offset;
}

}  // namespace

Function* create_item_function(llvm::Module& module, Type* index, const Twine& name, Type* result) {
  LLVMContext& context = module.getContext();
  SmallVector<Type*> types(static_cast<unsigned>(Param::record), index);
  types.resize(static_cast<unsigned>(Param::count), PointerType::getUnqual(context));
  types[static_cast<unsigned>(Param::local)] = PointerType::get(context, WEFT_LOCAL);
  types[static_cast<unsigned>(Param::record)] = PointerType::get(context, WEFT_CONSTANT);
  auto* type = FunctionType::get(result ? result : Type::getVoidTy(context), types, false);
  Function* function = Function::Create(type, GlobalValue::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  function->setConvergent();
  for (Argument& argument : function->args()) argument.addAttr(Attribute::NoUndef);
  param(*function, Param::record)->addAttr(Attribute::NoAlias);
  param(*function, Param::record)->addAttr(Attribute::ReadOnly);
  return function;
}

Function* create_item_function(Function& like, const Twine& name, Type* result) {
  Function* function = create_item_function(*like.getParent(), param(like, Param::x)->getType(), name, result);
  function->setAttributes(like.getAttributes());
  return function;
}

Value* copy_movable(Value* value, IRBuilder<>& builder, DenseMap<Value*, Value*>& copies) {
  if (isa<Constant>(value)) return value;
  if (const auto found = copies.find(value); found != copies.end()) return found->second;
  auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || !is_movable(*instruction)) return copies[value] = nullptr;
  SmallVector<Value*> operands;
  for (Value* operand : instruction->operand_values()) {
    if (!operands.emplace_back(copy_movable(operand, builder, copies))) return copies[value] = nullptr;
  }
  Instruction* copy = builder.Insert(instruction->clone());
  for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
  copy->dropPoisonGeneratingFlags();
  copy->setDebugLoc({});
  return copies[value] = copy;
}

Primitive primitive_of(const Value* value) {
  const auto* call = dyn_cast<CallInst>(value);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || callee->isIntrinsic() || !callee->isDeclaration()) return Primitive::none;
  return StringSwitch<Primitive>(callee->getName())
      .Case("__weft_query", Primitive::query)
      .Case("__weft_barrier", Primitive::barrier)
      .Case("__weft_group_scratch", Primitive::group_scratch)
      .Case("__weft_shuffle", Primitive::shuffle)
      .Case("__weft_ballot", Primitive::ballot)
      .Case("__weft_sub_group_barrier", Primitive::sub_group_barrier)
      .Case("__weft_space_of", Primitive::space_of)
      .Case("__weft_host_call", Primitive::host_call)
      .StartsWith("__weft_first_lane", Primitive::first_lane)
      .Default(Primitive::none);
}

SmallVector<CallInst*> calls_to(Primitive primitive, Function& function) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(function)) {
    if (primitive_of(&instruction) == primitive) calls.push_back(cast<CallInst>(&instruction));
  }
  return calls;
}

CallInst* create_barrier(IRBuilder<>& builder) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  CallInst* call = builder.CreateCall(module.getOrInsertFunction("__weft_barrier", builder.getVoidTy()));
  call->setConvergent();
  return call;
}

Value* create_first_lane(IRBuilder<>& builder, Value* value) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  Type* type = value->getType();
  const std::string name = "__weft_first_lane_" + std::to_string(type->getIntegerBitWidth());
  CallInst* call = builder.CreateCall(module.getOrInsertFunction(name, type, type), value);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

LoadInst* load_from_record(IRBuilder<>& builder, Type* type, uint64_t offset) {
  Value* record = param(*builder.GetInsertBlock()->getParent(), Param::record);
  LoadInst* load = builder.CreateAlignedLoad(
      type, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), record, offset), commonAlignment(Align(8), offset));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return load;
}

std::optional<uint64_t> record_offset(const Value* value) { return offset_from(Param::record, value); }

std::optional<uint64_t> state_offset(const Value* value) { return offset_from(Param::state_in, value); }

bool is_movable(const Instruction& instruction) {
  if (isa<LoadInst>(instruction)) return record_offset(&instruction) || state_offset(&instruction);
  if (isa<PHINode>(instruction) || instruction.mayReadOrWriteMemory()) return false;
  return isSafeToSpeculativelyExecute(&instruction);
}

}  // namespace weft::compiler
