#include "compiler/frontend/opaque_types.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "abi/query.h"
#include "compiler/ir.h"

namespace weft::compiler {
namespace {

using namespace llvm;

class OpaqueTypeMap final : public ValueMapTypeRemapper {
 public:
  Type* remapType(Type* type) override {
    if (Type* known = done_.lookup(type)) return known;
    Type* lowered = lower(type);
    return done_[type] = lowered;
  }

 private:
  Type* lower(Type* type) {
    if (type->isTargetExtTy()) return PointerType::get(type->getContext(), WEFT_GLOBAL);
    SmallVector<Type*> parts;
    for (Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (ArrayRef(parts) == type->subtypes()) return type;
    if (type->isArrayTy()) return ArrayType::get(parts[0], type->getArrayNumElements());
    if (type->isFunctionTy())
      return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), type->isFunctionVarArg());
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }

  DenseMap<Type*, Type*> done_;
};

void retype(Function& old, FunctionType* type) {
  Function* fresh = Function::Create(type, old.getLinkage(), old.getAddressSpace());
  old.getParent()->getFunctionList().insert(old.getIterator(), fresh);
  fresh->takeName(&old);
  fresh->copyAttributesFrom(&old);
  fresh->copyMetadata(&old, 0);
  fresh->splice(fresh->end(), &old);
  for (auto [from, to] : zip(old.args(), fresh->args())) {
    from.mutateType(to.getType());
    from.replaceAllUsesWith(&to);
  }
  old.replaceAllUsesWith(fresh);
  old.eraseFromParent();
}

/// The library reaches what lies behind an opaque type through these calls, since the language has no such cast.
void remove_opaque_casts(llvm::Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.isDeclaration() || !function.getName().contains("__weft_cast_to_")) continue;
    for (User* call : make_early_inc_range(function.users())) {
      replace(*cast<Instruction>(call), call->getOperand(0));
    }
    function.eraseFromParent();
  }
}

}  // namespace

void lower_sampler_literals(llvm::Module& module) {
  Function* translate = module.getFunction("__translate_sampler_initializer");
  if (translate == nullptr) return;
  for (User* user : make_early_inc_range(translate->users())) {
    auto* call = dyn_cast<CallInst>(user);
    if (call == nullptr || call->arg_size() != 1 || !call->getType()->isPointerTy()) continue;
    IRBuilder<> builder(call);
    replace(*call, builder.CreateIntToPtr(call->getArgOperand(0), call->getType()));
  }
  if (translate->use_empty()) translate->eraseFromParent();
}

std::unique_ptr<llvm::Module> lower_opaque_types(std::unique_ptr<llvm::Module> module) {
  OpaqueTypeMap types;
  for (Function& function : make_early_inc_range(*module)) {
    auto* type = cast<FunctionType>(types.remapType(function.getFunctionType()));
    if (type != function.getFunctionType()) retype(function, type);
  }
  ValueToValueMapTy values;
  ValueMapper mapper(values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);
  for (Function& function : *module) mapper.remapFunction(function);
  lower_sampler_literals(*module);
  remove_opaque_casts(*module);
  return module;
}

}  // namespace weft::compiler
