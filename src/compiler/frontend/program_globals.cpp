#include "compiler/frontend/program_globals.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include <map>

#include "abi/query.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/module.h"

namespace weft::compiler {
namespace {

using namespace llvm;

constexpr uint64_t block_alignment = 128;

SetVector<GlobalVariable*> variables_to_move(llvm::Module& module) {
  SetVector<GlobalVariable*> moved;
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != WEFT_GLOBAL || variable.getName().starts_with("llvm.")) continue;
    // Nothing can tell the copies of a constant apart where its address has no meaning.
    if (!variable.isConstant() || !variable.hasGlobalUnnamedAddr()) moved.insert(&variable);
  }
  for (size_t known = 0; known != moved.size();) {
    known = moved.size();
    for (GlobalVariable& variable : module.globals()) {
      for (GlobalObject* object : referenced_by(variable)) {
        auto* target = dyn_cast<GlobalVariable>(object);
        if (target == nullptr || target->getAddressSpace() == WEFT_LOCAL) continue;
        if (moved.contains(target) || moved.contains(&variable)) moved.insert_range(ArrayRef{target, &variable});
      }
    }
  }
  return moved;
}

/// Writes `value` to memory that is zero. Addresses are stored one by one, and the rest is copied.
void store_initial_value(IRBuilder<>& builder, Constant* value, Value* address, Align alignment) {
  if (value->isNullValue() || isa<UndefValue>(value)) return;
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  const DataLayout& layout = module.getDataLayout();
  Type* type = value->getType();
  if (!type->isAggregateType()) {
    builder.CreateAlignedStore(value, address, alignment);
  } else if (value->isManifestConstant() || isa<ConstantDataSequential>(value)) {
    auto* copy = new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, value, "initial", nullptr,
                                    GlobalValue::NotThreadLocal, WEFT_CONSTANT);
    copy->setAlignment(alignment);
    builder.CreateMemCpy(address, alignment, copy, alignment, layout.getTypeAllocSize(type));
  } else {
    for (unsigned index = 0; index < value->getNumOperands(); ++index) {
      const uint64_t offset = layout.getIndexedOffsetInType(type, {builder.getInt32(0), builder.getInt32(index)});
      store_initial_value(builder, value->getAggregateElement(index),
                          builder.CreatePtrAdd(address, builder.getInt64(offset)), commonAlignment(alignment, offset));
    }
  }
}

void call_constructors(IRBuilder<>& builder, llvm::Module& module) {
  GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (list == nullptr) return;
  std::multimap<uint64_t, Function*> constructors;  // By priority.
  for (Value* entry : list->getInitializer()->operands()) {
    const auto* fields = cast<Constant>(entry);
    constructors.emplace(cast<ConstantInt>(fields->getOperand(0))->getZExtValue(),
                         cast<Function>(fields->getOperand(1)->stripPointerCasts()));
  }
  for (Function* constructor : make_second_range(constructors)) {
    constructor->setCallingConv(CallingConv::SPIR_FUNC);
    constructor->setLinkage(GlobalValue::InternalLinkage);
    builder.CreateCall(constructor)->setCallingConv(CallingConv::SPIR_FUNC);
  }
  list->eraseFromParent();
}

void add_initialiser(llvm::Module& module, ArrayRef<GlobalVariable*> variables) {
  IRBuilder<> builder(module.getContext());
  Function* kernel = Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::ExternalLinkage,
                                      initialiser_name, module);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->addFnAttr(hidden_attribute);
  kernel->setDoesNotThrow();
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", kernel));
  for (GlobalVariable* variable : variables) {
    store_initial_value(builder, variable->getInitializer(), variable,
                        module.getDataLayout().getPreferredAlign(variable));
    variable->setInitializer(nullptr);
  }
  call_constructors(builder, module);
  if (kernel->front().empty()) return kernel->eraseFromParent();
  builder.CreateRetVoid();
}

void replace_with_offset(GlobalVariable& variable, uint64_t offset) {
  variable.removeDeadConstantUsers();
  convertUsersOfConstantsToInstructions({&variable});
  DenseMap<Function*, Value*> addresses;
  for (Use& use : make_early_inc_range(variable.uses())) {
    Function* function = cast<Instruction>(use.getUser())->getFunction();
    Value*& address = addresses[function];
    if (address == nullptr) {
      IRBuilder<> builder(&function->front(), function->front().getFirstNonPHIOrDbgOrAlloca());
      auto* type = FunctionType::get(builder.getInt64Ty(), {builder.getInt32Ty(), builder.getInt32Ty()}, false);
      CallInst* block =
          call_builtin(builder, "__weft_query", type, {builder.getInt32(WEFT_PROGRAM_GLOBALS), builder.getInt32(0)});
      Function* query = block->getCalledFunction();
      query->setNotConvergent();
      query->setDoesNotAccessMemory();
      query->setWillReturn();
      address = builder.CreatePtrAdd(builder.CreateIntToPtr(block, variable.getType()), builder.getInt64(offset));
    }
    use.set(address);
  }
  variable.eraseFromParent();
}

}  // namespace

uint64_t gather_program_globals(llvm::Module& module, BuildLog& log) {
  const SetVector<GlobalVariable*> variables = variables_to_move(module);
  const DataLayout& layout = module.getDataLayout();
  SmallVector<uint64_t> offsets;
  uint64_t size = 0;
  for (const GlobalVariable* variable : variables) {
    const Align alignment = layout.getPreferredAlign(variable);
    if (alignment > block_alignment) {
      log.error(name_for_log(*variable), " needs more than the limit of ", block_alignment, " bytes of alignment");
    }
    offsets.push_back(alignTo(size, alignment));
    size = offsets.back() + layout.getTypeAllocSize(variable->getValueType());
    if (size > limits::variable_bytes) {
      log.error("the program-scope variables take more than the limit of ", limits::variable_bytes, " bytes");
      break;
    }
  }
  if (log.failed) return 0;
  add_initialiser(module, variables.getArrayRef());
  for (auto [variable, offset] : zip(variables, offsets)) replace_with_offset(*variable, offset);
  return size;
}

}  // namespace weft::compiler
