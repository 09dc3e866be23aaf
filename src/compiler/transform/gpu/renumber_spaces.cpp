#include "compiler/transform/gpu/renumber_spaces.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "abi/query.h"

namespace weft::compiler {

using namespace llvm;

namespace {

const RemapFlags flags = RF_IgnoreMissingLocals | RF_NoModuleLevelChanges;

class Renumbering final : ValueMapTypeRemapper, ValueMaterializer {
 public:
  void run(llvm::Module& module) {
    for (GlobalVariable* variable : to_vector(make_pointer_range(module.globals()))) replace(*variable);
    for (Function* function : to_vector(make_pointer_range(module.functions()))) replace(*function);
    for (GlobalVariable& variable : module.globals()) {
      if (Constant* initialiser = initialisers_.lookup(&variable)) variable.setInitializer(map(initialiser));
    }
    for (Function& function : module) {
      if (!function.isDeclaration()) RemapFunction(function, values_, flags, this, this);
    }
    for (GlobalObject* old : replaced_) {
      old->replaceAllUsesWith(PoisonValue::get(old->getType()));
      old->eraseFromParent();
    }
  }

 private:
  Type* remapType(Type* type) override {
    if (type->isPointerTy()) {
      return is_contained({WEFT_CONSTANT, WEFT_GENERIC}, type->getPointerAddressSpace())
                 ? PointerType::get(type->getContext(), 0)
                 : type;
    }
    const auto parts = map_to_vector(type->subtypes(), [&](Type* part) { return remapType(part); });
    if (equal(parts, type->subtypes())) return type;
    if (type->isArrayTy()) return ArrayType::get(parts[0], type->getArrayNumElements());
    if (type->isVectorTy()) return type->getWithNewType(parts[0]);
    if (type->isFunctionTy()) return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), false);
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }

  Value* materialize(Value* value) override {
    const auto* expression = dyn_cast<ConstantExpr>(value);
    if (!expression || expression->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
    Type* type = remapType(value->getType());
    if (expression->getOperand(0)->isNullValue()) return Constant::getNullValue(type);
    return ConstantExpr::getPointerBitCastOrAddrSpaceCast(map(expression->getOperand(0)), type);
  }

  Constant* map(const Constant* constant) { return MapValue(constant, values_, flags, this, this); }

  void replace(GlobalVariable& old) {
    if (old.isDeclaration()) return;
    auto* variable = new GlobalVariable(*old.getParent(), remapType(old.getValueType()), old.isConstant(),
                                        GlobalValue::InternalLinkage, nullptr, "table", nullptr,
                                        GlobalValue::NotThreadLocal, WEFT_GLOBAL);
    variable->setAlignment(old.getAlign());
    initialisers_[variable] = old.getInitializer();
    values_[&old] = ConstantExpr::getPointerBitCastOrAddrSpaceCast(variable, remapType(old.getType()));
    replaced_.push_back(&old);
  }

  void replace(Function& old) {
    auto* type = cast<FunctionType>(remapType(old.getFunctionType()));
    if (type == old.getFunctionType()) return;
    const std::string name = old.getName().str();
    old.setName("");
    Function* function = Function::Create(type, old.getLinkage(), name, old.getParent());
    function->copyAttributesFrom(&old);
    function->splice(function->end(), &old);
    for (const auto& [from, to] : zip(old.args(), function->args())) values_[&from] = &to;
    if (const std::optional<Function*> renamed = Intrinsic::remangleIntrinsicFunction(function)) {
      std::exchange(function, *renamed)->eraseFromParent();
    }
    values_[&old] = function;
    replaced_.push_back(&old);
  }

  ValueToValueMapTy values_;
  DenseMap<GlobalVariable*, Constant*> initialisers_;
  SmallVector<GlobalObject*> replaced_;
};

/// Drops a cast that no longer changes anything. One to or from local memory must keep a null pointer null.
void settle(AddrSpaceCastInst& conversion) {
  Value* source = conversion.getPointerOperand();
  if (source->getType() == conversion.getType()) {
    conversion.replaceAllUsesWith(source);
    conversion.eraseFromParent();
  } else if (is_contained({conversion.getSrcAddressSpace(), conversion.getDestAddressSpace()}, WEFT_LOCAL) &&
             !isa<GlobalVariable>(getUnderlyingObject(source))) {
    IRBuilder<> builder(&conversion);
    conversion.replaceAllUsesWith(builder.CreateSelect(builder.CreateIsNull(source),
                                                       Constant::getNullValue(conversion.getType()),
                                                       builder.Insert(conversion.clone())));
    conversion.eraseFromParent();
  }
}

}  // namespace

void renumber_spaces(llvm::Module& module) {
  Renumbering().run(module);
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (auto* conversion = dyn_cast<AddrSpaceCastInst>(&instruction)) settle(*conversion);
    }
  }
}

}  // namespace weft::compiler
