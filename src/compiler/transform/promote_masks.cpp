#include "compiler/transform/promote_masks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

bool is_mask(const Value* value) { return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1); }

/// Whether the instruction makes a mask from masks, lane by lane.
bool is_logic(const Value* value) {
  const auto* step = dyn_cast<Instruction>(value);
  return step && is_mask(step) && (isa<PHINode, SelectInst, FreezeInst>(step) || step->isBitwiseLogicOp());
}

unsigned length(const Value* vector) { return length_of(vector->getType()); }

/// The masks that are combined with one another, which get one element size.
class Family {
 public:
  Family(Instruction& first, unsigned vector_bytes) : vector_bytes_(vector_bytes) {
    members_.insert(&first);
    std::array<unsigned, 4> votes{0, 0, 1, 0};
    for (size_t i = 0; i < members_.size(); ++i) {
      Instruction* member = members_[i];
      for (User* user : member->users()) {
        if (is_logic(user)) members_.insert(cast<Instruction>(user));
      }
      for (Value* operand : member->operands()) {
        if (is_logic(member) && is_mask(operand) && isa<Instruction>(operand))
          members_.insert(cast<Instruction>(operand));
      }
      const unsigned bits = isa<CmpInst>(member) ? member->getOperand(0)->getType()->getScalarSizeInBits() : 0;
      if (bits >= 8 && bits <= 64) votes[Log2_32(bits / 8)] += 2;
    }
    type_ = first.getType()->getWithNewBitWidth(8U << (max_element(votes) - votes.begin()));
  }

  const SetVector<Instruction*>& members() const { return members_; }

  void promote() {
    SmallVector<Use*> uses;
    for (Instruction* member : members_) {
      for (Use& use : member->uses()) {
        if (!is_logic(use.getUser())) uses.push_back(&use);
      }
    }
    for (Use* use : uses) {
      auto *user = cast<Instruction>(use->getUser()), *member = cast<Instruction>(use->get());
      if (auto* shuffle = dyn_cast<ShuffleVectorInst>(user)) {
        if (!shuffle->use_empty() && !getSplatValue(shuffle)) promote_shuffle(*shuffle);
        continue;
      }
      if (!is_logic(member) && member->getParent() == user->getParent() && !isa<BitCastInst>(user)) continue;
      Value* wide = promoted(member);
      if (isa<BitCastInst>(user)) fold_tests(*user, wide);
      use->set(IRBuilder<>(user).CreateIsNeg(wide));
    }
  }

 private:
  Value* promoted(Value* mask) {
    if (isa<UndefValue>(mask)) return Constant::getNullValue(type_);
    if (isa<Constant>(mask)) return IRBuilder<>(mask->getContext()).CreateSExt(mask, type_);
    if (Value* known = promoted_.lookup(mask)) return known;
    auto* step = cast<Instruction>(mask);
    IRBuilder<> builder(step);
    if (auto* phi = dyn_cast<PHINode>(step)) {
      PHINode* wide = builder.CreatePHI(type_, phi->getNumIncomingValues());
      promoted_[mask] = wide;
      for (const auto& [value, block] : zip(phi->incoming_values(), phi->blocks()))
        wide->addIncoming(promoted(value), block);
      return wide;
    }
    if (Value* condition = is_logic(step) ? nullptr : getSplatValue(step)) {
      return promoted_[mask] =
                 builder.CreateVectorSplat(length(step), builder.CreateSExt(condition, type_->getScalarType()));
    }
    if (!is_logic(step)) {
      builder.SetInsertPoint(step->getNextNode());
      return promoted_[mask] = builder.CreateSExt(step, type_);
    }
    const auto operands = map_to_vector(step->operand_values(), [&](Value* v) { return is_mask(v) ? promoted(v) : v; });
    if (Value* known = promoted_.lookup(mask)) return known;  // Reached through a phi meanwhile.
    return promoted_[mask] = combine(builder, *step, operands);
  }

  static Value* combine(IRBuilder<>& builder, Instruction& step, ArrayRef<Value*> operands) {
    if (isa<FreezeInst>(step)) return operands[0];
    if (!isa<SelectInst>(step))
      return builder.CreateBinOp(cast<BinaryOperator>(step).getOpcode(), operands[0], operands[1]);
    if (!is_mask(step.getOperand(0))) return builder.CreateSelect(operands[0], operands[1], operands[2]);
    if (match(operands[2], m_Zero())) return builder.CreateAnd(operands[0], operands[1]);
    if (match(operands[1], m_AllOnes())) return builder.CreateOr(operands[0], operands[2]);
    return builder.CreateOr(builder.CreateAnd(operands[0], operands[1]),
                            builder.CreateAnd(builder.CreateNot(operands[0]), operands[2]));
  }

  void promote_shuffle(ShuffleVectorInst& shuffle) {
    Value *first = promoted(shuffle.getOperand(0)), *second = promoted(shuffle.getOperand(1));
    IRBuilder<> builder(&shuffle);
    shuffle.replaceAllUsesWith(
        builder.CreateIsNeg(builder.CreateShuffleVector(first, second, shuffle.getShuffleMask())));
  }

  /// Tests for any or all lanes first combine the mask's registers into one.
  void fold_tests(Instruction& bits, Value* wide) const {
    for (User* user : to_vector(bits.users())) {
      auto* test = dyn_cast<ICmpInst>(user);
      const bool is_any = test && match(test->getOperand(1), m_Zero());
      if (!test || !test->isEquality() || !(is_any || match(test->getOperand(1), m_AllOnes()))) continue;
      IRBuilder<> builder(test);
      Value* folded = wide;
      while (length(folded) * type_->getScalarSizeInBits() > 8 * vector_bytes_ && length(folded) % 2 == 0) {
        const unsigned half = length(folded) / 2;
        folded = builder.CreateBinOp(is_any ? Instruction::Or : Instruction::And,
                                     builder.CreateShuffleVector(folded, createSequentialMask(0, half, 0)),
                                     builder.CreateShuffleVector(folded, createSequentialMask(half, half, 0)));
      }
      Type* type = builder.getIntNTy(length(folded));
      test->setOperand(0, builder.CreateBitCast(builder.CreateIsNeg(folded), type));
      test->setOperand(1, is_any ? Constant::getNullValue(type) : Constant::getAllOnesValue(type));
    }
  }

  unsigned vector_bytes_;
  SetVector<Instruction*> members_;
  Type* type_ = nullptr;
  DenseMap<Value*, Value*> promoted_;
};

}  // namespace

void promote_masks(Function& function, unsigned vector_bytes) {
  SmallPtrSet<const Instruction*, 32> seen;
  SmallVector<Family, 0> families;
  for (Instruction& instruction : instructions(function)) {
    if (!is_mask(&instruction) || seen.contains(&instruction)) continue;
    seen.insert_range(families.emplace_back(instruction, vector_bytes).members());
  }
  for (Family& family : families) family.promote();
}

}  // namespace weft::compiler
