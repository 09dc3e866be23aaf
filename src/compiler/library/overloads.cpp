#include "compiler/library/overloads.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>

#include <optional>

#include "abi/query.h"
#include "compiler/ir.h"

namespace weft::compiler {
namespace {

using namespace llvm;

using Values = SmallVector<Value*, 4>;

unsigned width_of(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 0;
}

bool is_number(const Type* type) { return type->isIntegerTy() || type->isFloatingPointTy(); }

/// Numbers become vectors. A pointer stays one, to consecutive elements.
Type* widened(Type* type, unsigned width) { return is_number(type) ? FixedVectorType::get(type, width) : type; }

CallInst* call(IRBuilder<>& builder, Function& callee, ArrayRef<Value*> arguments) {
  CallInst* result = builder.CreateCall(&callee, arguments);
  result->setCallingConv(callee.getCallingConv());
  return result;
}

/// A function that only stores through a pointer parameter shows there what the parameter points to.
Type* stored_type(Function& function, unsigned parameter) {
  for (User* user : function.getArg(parameter)->users()) {
    if (auto* store = dyn_cast<StoreInst>(user)) return store->getValueOperand()->getType();
    if (auto* inner = dyn_cast<CallInst>(user)) {
      const auto* use = find(inner->args(), function.getArg(parameter));
      return stored_type(*inner->getCalledFunction(), inner->getArgOperandNo(use));
    }
  }
  return Type::getInt8Ty(function.getContext());
}

Value* call_per_element(IRBuilder<>& builder, Function& scalar, ArrayRef<Value*> arguments, unsigned width) {
  Type* type = scalar.getReturnType();
  Value* result = type->isVoidTy() ? nullptr : PoisonValue::get(widened(type, width));
  for (unsigned element = 0; element < width; ++element) {
    Values parts;
    for (Value* argument : arguments) {
      if (argument->getType()->isPointerTy()) {
        argument = builder.CreateConstInBoundsGEP1_32(stored_type(scalar, parts.size()), argument, element);
      } else if (argument->getType()->isVectorTy()) {
        argument = builder.CreateExtractElement(argument, element);
      }
      parts.push_back(argument);
    }
    Value* part = call(builder, scalar, parts);
    if (result) result = builder.CreateInsertElement(result, part, element);
  }
  return result;
}

/// Whether the value depends on nothing but the device, as a test for fused multiply-add does.
bool is_device_constant(const Value* value) {
  if (const auto* query = dyn_cast<CallInst>(value)) {
    if (query->getCalledOperand()->getName() != "__weft_query") return false;
    const auto* what = dyn_cast<ConstantInt>(query->getArgOperand(0));
    return what && (what->equalsInt(WEFT_HAS_FMA) || what->equalsInt(WEFT_IS_GPU));
  }
  if (isa<BinaryOperator, CmpInst, CastInst>(value))
    return all_of(cast<Instruction>(value)->operand_values(), is_device_constant);
  return isa<Constant>(value);
}

/// A branch to a rare case, whose two sides are at most one block each.
struct Fork {
  BasicBlock* usual;  // The block through which each side reaches `join`. That may be the branch's own.
  BasicBlock* rare;
  BasicBlock* join;
  bool rare_if;
};

std::optional<Fork> fork_at(const BranchInst& branch) {
  uint64_t if_true = 0;
  uint64_t if_false = 0;
  if (branch.isUnconditional() || !extractBranchWeights(branch, if_true, if_false)) return std::nullopt;
  const bool rare_if = if_true < if_false;
  BasicBlock* rare = branch.getSuccessor(rare_if ? 0 : 1);
  BasicBlock* usual = branch.getSuccessor(rare_if ? 1 : 0);
  BasicBlock* join = rare->getSingleSuccessor();
  if (!join || !join->hasNPredecessors(2) || !rare->getSinglePredecessor()) return std::nullopt;
  if (usual == join) return Fork{rare->getSinglePredecessor(), rare, join, rare_if};
  if (usual->getSingleSuccessor() != join || !usual->getSinglePredecessor()) return std::nullopt;
  return Fork{usual, rare, join, rare_if};
}

bool is_side_of_fork(const BasicBlock& block) { return block.getSinglePredecessor() != nullptr; }

/// Both sides of a fork run for every element, so nothing there may store or trap.
bool has_vector_form(const Instruction& instruction) {
  if (is_device_constant(&instruction) || isa<ReturnInst>(instruction)) return true;
  const bool is_speculated = is_side_of_fork(*instruction.getParent());
  if (const auto* branch = dyn_cast<BranchInst>(&instruction))
    return is_speculated ? branch->isUnconditional() : fork_at(*branch).has_value();
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    return !is_speculated && store->isSimple() && isa<Argument>(store->getPointerOperand());
  if (!is_number(instruction.getType()) || (is_speculated && instruction.isIntDivRem())) return false;
  if (const auto* inner = dyn_cast<CallInst>(&instruction)) {
    const Function* callee = inner->getCalledFunction();
    return callee && inner->doesNotAccessMemory() && !(is_speculated && inner->isConvergent()) &&
           (is_builtin_function(*callee) || isTriviallyVectorizable(inner->getIntrinsicID()));
  }
  return isa<UnaryOperator, BinaryOperator, CmpInst, CastInst, SelectInst, PHINode, FreezeInst>(instruction) &&
         all_of(instruction.operand_values(), [](const Value* operand) { return is_number(operand->getType()); });
}

Value* call_on_vectors(IRBuilder<>& builder, Function& scalar, ArrayRef<Value*> arguments, unsigned width);

/// Copies a scalar function into one that takes and returns vectors.
class VectorCopier {
 public:
  VectorCopier(Function& vector, unsigned width) : vector_(vector), width_(width), builder_(vector.getContext()) {}

  void copy(Function& scalar) {
    for (Argument& parameter : scalar.args()) map_[&parameter] = vector_.getArg(parameter.getArgNo());
    builder_.SetInsertPoint(new_block());
    BasicBlock* block = &scalar.getEntryBlock();
    copy_body(*block);
    while (auto* branch = dyn_cast<BranchInst>(block->getTerminator())) {
      block = copy_fork(*branch, *fork_at(*branch));
      copy_body(*block);
    }
    copy(*block->getTerminator());
  }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(vector_.getContext(), "", &vector_); }

  Value* same(Value* value) const { return isa<Constant>(value) ? value : map_.lookup(value); }

  Value* spread(Value* value) {
    value = same(value);
    return is_number(value->getType()) ? builder_.CreateVectorSplat(width_, value) : value;
  }

  Value* copy(Instruction& instruction) {
    Type* type = widened(instruction.getType(), width_);
    const bool stays_scalar = is_device_constant(&instruction);
    if (auto* inner = dyn_cast<CallInst>(&instruction); inner && !stays_scalar) return copy_call(*inner, type);
    Instruction* result = instruction.clone();
    for (Use& operand : result->operands()) operand.set(stays_scalar ? same(operand) : spread(operand));
    if (!stays_scalar) result->mutateType(type);
    return builder_.Insert(result);
  }

  Value* copy_call(CallInst& inner, Type* type) {
    const Intrinsic::ID intrinsic = inner.getIntrinsicID();
    Values arguments;
    for (Value* argument : inner.args()) {
      const bool is_flag = isVectorIntrinsicWithScalarOpAtArg(intrinsic, arguments.size(), nullptr);
      arguments.push_back(is_flag ? argument : spread(argument));
    }
    if (intrinsic != Intrinsic::not_intrinsic) return builder_.CreateIntrinsic(type, intrinsic, arguments);
    return call_on_vectors(builder_, *inner.getCalledFunction(), arguments, width_);
  }

  void copy_body(BasicBlock& block) {
    for (Instruction& instruction : block) {
      if (isa<PHINode>(instruction) || instruction.isTerminator()) continue;
      Value* result = copy(instruction);
      map_[&instruction] = result;
    }
  }

  /// Runs the usual side always, and the rare side if any element takes it. Returns the block where they join.
  BasicBlock* copy_fork(BranchInst& branch, const Fork& fork) {
    if (fork.usual != branch.getParent()) copy_body(*fork.usual);
    Values usual_values;
    for (const PHINode& phi : fork.join->phis())
      usual_values.push_back(spread(phi.getIncomingValueForBlock(fork.usual)));
    Value* condition = spread(branch.getCondition());
    Value* is_rare = fork.rare_if ? condition : builder_.CreateNot(condition);
    BasicBlock* usual = builder_.GetInsertBlock();
    BasicBlock* rare = new_block();
    BasicBlock* join = new_block();
    builder_.CreateCondBr(any_of_elements(is_rare), rare, join,
                          MDBuilder(vector_.getContext()).createUnlikelyBranchWeights());
    builder_.SetInsertPoint(rare);
    copy_body(*fork.rare);
    for (const auto [phi, usual_value] : zip(fork.join->phis(), usual_values)) {
      PHINode* merged = PHINode::Create(usual_value->getType(), 2, "", join);
      merged->addIncoming(usual_value, usual);
      merged->addIncoming(builder_.CreateSelect(is_rare, spread(phi.getIncomingValueForBlock(fork.rare)), usual_value),
                          rare);
      map_[&phi] = merged;
    }
    builder_.CreateBr(join);
    builder_.SetInsertPoint(join);
    return fork.join;
  }

  Value* any_of_elements(Value* conditions) {
    Values elements;
    for (unsigned element = 0; element < width_; ++element)
      elements.push_back(builder_.CreateExtractElement(conditions, element));
    return builder_.CreateOr(elements);
  }

  Function& vector_;
  unsigned width_;
  IRBuilder<> builder_;
  DenseMap<Value*, Value*> map_;
};

Function& vector_form(Function& scalar, unsigned width) {
  const std::string name = (scalar.getName() + ".x" + Twine(width)).str();
  if (Function* known = scalar.getParent()->getFunction(name)) return *known;
  SmallVector<Type*> parameters;
  for (const Argument& parameter : scalar.args()) parameters.push_back(widened(parameter.getType(), width));
  auto* type = FunctionType::get(widened(scalar.getReturnType(), width), parameters, false);
  Function* vector = Function::Create(type, GlobalValue::InternalLinkage, name, scalar.getParent());
  vector->setCallingConv(scalar.getCallingConv());
  vector->addFnAttrs(AttrBuilder(scalar.getContext(), scalar.getAttributes().getFnAttrs()));
  VectorCopier(*vector, width).copy(scalar);
  return *vector;
}

Value* call_on_vectors(IRBuilder<>& builder, Function& scalar, ArrayRef<Value*> arguments, unsigned width) {
  if (scalar.isDeclaration() || scalar.hasFnAttribute(Attribute::NoInline) ||
      !all_of(instructions(scalar), has_vector_form))
    return call_per_element(builder, scalar, arguments, width);
  Values vectors;
  for (Value* argument : arguments)
    vectors.push_back(is_number(argument->getType()) ? builder.CreateVectorSplat(width, argument) : argument);
  return call(builder, vector_form(scalar, width), vectors);
}

}  // namespace

void derive_overload(Function& overload, Function& model) {
  IRBuilder<> builder(BasicBlock::Create(overload.getContext(), "", &overload));
  unsigned width = 0;
  Values arguments;
  for (auto [argument, parameter] : zip(overload.args(), model.args())) {
    if (!parameter.getType()->isVectorTy()) width = std::max(width, width_of(argument.getType()));
    const bool is_pointer = parameter.getType()->isPointerTy();
    arguments.push_back(is_pointer ? builder.CreateAddrSpaceCast(&argument, parameter.getType()) : &argument);
  }
  Value* result = width ? call_on_vectors(builder, model, arguments, width) : call(builder, model, arguments);
  if (overload.getReturnType()->isVoidTy()) {
    builder.CreateRetVoid();
  } else {
    builder.CreateRet(result);
  }
  overload.addFnAttr(builtin_attribute);
  overload.setSubprogram(nullptr);  // That of the program's declaration.
}

}  // namespace weft::compiler
