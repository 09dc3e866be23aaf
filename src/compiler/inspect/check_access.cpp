// Turns each access into: if it is in bounds and aligned, note it and make it; otherwise report it, and give 0.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/inspect/check_builder.h"

namespace weft::compiler {

using namespace llvm;

namespace {

struct Access {
  Value* pointer;
  Value* size;
  CheckSite site;
  Value* stored = nullptr;
};

/// Clang loads a whole vector to use some of its components, or to replace some.
void narrow_to_used_components(const LoadInst& load, CheckSite& site) {
  const auto* type = dyn_cast<FixedVectorType>(load.getType());
  if (!type) return;
  unsigned first = type->getNumElements(), end = 0;
  const auto use = [&](uint64_t index) {
    if (index < type->getNumElements())
      first = std::min<unsigned>(first, index), end = std::max<unsigned>(end, index + 1);
  };
  for (const User* user : load.users()) {
    const auto* index = isa<ExtractElementInst>(user) ? dyn_cast<ConstantInt>(user->getOperand(1)) : nullptr;
    const auto* shuffle = dyn_cast<ShuffleVectorInst>(user);
    if (index) {
      use(index->getZExtValue());
    } else if (shuffle && isa<UndefValue>(shuffle->getOperand(1))) {
      for (const int component : shuffle->getShuffleMask()) use(component);
    } else {
      site.may_be_unwritten |= isa<InsertElementInst, ShuffleVectorInst, ExtractElementInst>(user);
      return;
    }
  }
  if (end == 0) return;
  site.first_used = first * type->getScalarSizeInBits() / 8;
  site.used = (end - first) * type->getScalarSizeInBits() / 8;
}

SmallVector<Access, 2> accesses_of(Instruction& instruction) {
  const auto access = [&](Value* pointer, Value* size, Align alignment, CheckSite site) {
    const auto* bytes = dyn_cast<ConstantInt>(size);
    site.size = bytes ? bytes->getZExtValue() : 0;
    site.alignment = alignment.value();
    site.is_atomic |= instruction.isAtomic();
    return Access{pointer, size, std::move(site)};
  };
  const auto size_of = [&](const Value* value) {
    return ConstantInt::get(Type::getInt64Ty(value->getContext()),
                            instruction.getDataLayout().getTypeStoreSize(value->getType()));
  };
  if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    // Before OpenCL C 2.0 a volatile read was the only way to spell an atomic load.
    CheckSite site{.reads = true, .is_atomic = load->isVolatile()};
    narrow_to_used_components(*load, site);
    return {access(load->getPointerOperand(), size_of(load), load->getAlign(), site)};
  }
  if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    Value* value = store->getValueOperand();
    Access write =
        access(store->getPointerOperand(), size_of(value), store->getAlign(), {.writes = true, .has_value = true});
    write.stored = value;
    return {write};
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    ConstantInt* size = size_of(instruction.getOperand(1));
    return {access(instruction.getOperand(0), size, Align(size->getZExtValue()),
                   {.reads = !instruction.use_empty() || !isa<AtomicRMWInst>(instruction) ||
                             cast<AtomicRMWInst>(instruction).getOperation() != AtomicRMWInst::Xchg,
                    .writes = true})};
  }
  SmallVector<Access, 2> both;
  if (auto* copy = dyn_cast<MemTransferInst>(&instruction)) {
    both.push_back(access(copy->getRawSource(), copy->getLength(), copy->getSourceAlign().valueOrOne(),
                          {.reads = true, .may_be_unwritten = true}));
  }
  if (auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
    both.push_back(
        access(block->getRawDest(), block->getLength(), block->getDestAlign().valueOrOne(), {.writes = true}));
  }
  return both;
}

class AccessGuard {
 public:
  AccessGuard(CheckBuilder& builder, Instruction& instruction, Access access)
      : b_(builder),
        instruction_(instruction),
        access_(std::move(access)),
        objects_(builder.provenance.objects_of(access_.pointer)) {}

  void run(bool watch) {
    b_.SetInsertPoint(&instruction_);
    size_ = b_.CreateZExt(access_.size, b_.getInt64Ty());
    if (objects_.empty()) return guard_unknown();
    position_ = b_.provenance.position_of(access_.pointer);
    if (objects_.size() == 1) position_.object = b_.getInt32(objects_[0]);
    note_in_objects();
    Value* offset = b_.CreateFreeze(position_.offset);
    if (isa<ConstantInt>(position_.offset)) offset = position_.offset;
    Value* is_valid = validity(offset);
    Value* is_watched = watch ? watching() : b_.getFalse();
    if (is_valid == b_.getTrue() && is_watched == b_.getFalse()) return;

    const uint32_t site = b_.add_site(access_.site, instruction_);
    b_.SetInsertPoint(guard(is_valid));
    b_.call_hook(offsetof(CheckHeader, fault), site, position_.object, offset, size_);
    if (is_watched == b_.getFalse()) return;
    b_.SetInsertPoint(SplitBlockAndInsertIfThen(is_watched, instruction_.getIterator(), false));
    b_.call_hook(offsetof(CheckHeader, touch), site, position_.object, offset,
                 access_.stored ? hash(access_.stored) : size_);
  }

 private:
  const CheckedObject& object(uint32_t number) const { return b_.result.objects[number]; }

  void note_in_objects() {
    const CheckSite& site = access_.site;
    const uint32_t all = site.alignment | (site.size == 0 ? 1 : site.size) | site.first_used | site.used;
    for (const uint32_t number : objects_) {
      CheckedObject& reached = b_.result.objects[number];
      reached.granule = std::min(reached.granule, all & -all);
      reached.is_written |= site.writes;
    }
  }

  /// A word of the limits where the pointer came from an argument, and `of_variable` where it did not.
  Value* property(size_t word, function_ref<uint64_t(const CheckedObject&)> of_variable) {
    Value* chosen = nullptr;
    for (const uint32_t number : objects_) {
      Value* own = object(number).argument ? b_.limit_word(number, word) : b_.getInt64(of_variable(object(number)));
      chosen = chosen ? b_.CreateSelect(b_.CreateICmpEQ(position_.object, b_.getInt32(number)), own, chosen) : own;
    }
    return chosen;
  }

  Value* validity(Value* offset) {
    const bool writes = access_.site.writes;
    const auto zero = [](const CheckedObject&) { return 0; };
    Value* limit = property(writes ? offsetof(ArgumentLimits, writable) : offsetof(ArgumentLimits, readable),
                            [&](const CheckedObject& o) { return writes && o.space == WEFT_CONSTANT ? 0 : o.size; });
    Value* room = b_.CreateSub(b_.CreateAdd(limit, b_.getInt64(1)), size_);
    Value* starts = b_.CreateSelect(b_.CreateICmpULE(size_, limit), room, b_.getInt64(0));
    Value* is_inside = b_.CreateICmpULT(b_.CreateAdd(offset, property(offsetof(ArgumentLimits, below), zero)), starts);
    // Masked apart, so that the offset's part folds away where it is an index times a size.
    const uint64_t mask = access_.site.alignment - 1;
    Value* low = b_.CreateAnd(offset, mask);
    Value* wanted = b_.CreateAnd(b_.CreateNeg(property(offsetof(ArgumentLimits, address), zero)), mask);
    return b_.CreateAnd(b_.CreateICmpEQ(low, wanted), is_inside);
  }

  Value* watching() {
    const auto is_shared = [&](const CheckedObject& o) { return o.space == WEFT_LOCAL || o.space == WEFT_GLOBAL; };
    if (none_of(objects_, [&](uint32_t number) { return is_shared(object(number)); })) return b_.getFalse();
    return b_.CreateIsNotNull(property(offsetof(ArgumentLimits, is_watched), is_shared));
  }

  /// Makes the instruction conditional, and returns the end of the path that skips it.
  Instruction* guard(Value* condition) {
    Instruction *taken = nullptr, *skipped = nullptr;
    SplitBlockAndInsertIfThenElse(condition, instruction_.getIterator(), &taken, &skipped,
                                  MDBuilder(b_.getContext()).createLikelyBranchWeights());
    BasicBlock* after = instruction_.getParent();
    instruction_.moveBefore(taken->getIterator());
    if (instruction_.use_empty()) return skipped;
    PHINode* value = PHINode::Create(instruction_.getType(), 2, "", after->begin());
    instruction_.replaceAllUsesWith(value);
    value->addIncoming(&instruction_, taken->getParent());
    value->addIncoming(Constant::getNullValue(value->getType()), skipped->getParent());
    return skipped;
  }

  void guard_unknown() {
    const unsigned space = access_.pointer->getType()->getPointerAddressSpace();
    if (access_.site.writes && (space == WEFT_LOCAL || space == WEFT_GENERIC)) b_.result.sees_all_local_writes = false;
    if (space == WEFT_LOCAL || space == WEFT_PRIVATE) return;
    Value* address = b_.CreatePtrToInt(access_.pointer, b_.getInt64Ty());
    guard(b_.CreateIsNotNull(
        b_.call_hook(offsetof(CheckHeader, admit), b_.add_site(access_.site, instruction_), nullptr, address, size_)));
  }

  Value* hash(Value* value) {
    Type* type = value->getType();
    if (!type->isVectorTy() && !type->isAggregateType()) {
      const uint64_t bits = instruction_.getDataLayout().getTypeSizeInBits(type);
      return b_.CreateZExtOrTrunc(b_.CreateBitOrPointerCast(b_.CreateFreeze(value), b_.getIntNTy(bits)),
                                  b_.getInt64Ty());
    }
    const unsigned count = type->isVectorTy()   ? cast<FixedVectorType>(type)->getNumElements()
                           : type->isStructTy() ? type->getStructNumElements()
                                                : type->getArrayNumElements();
    Value* sum = b_.getInt64(0);
    for (unsigned i = 0; i < count; ++i) {
      Value* part = hash(type->isVectorTy() ? b_.CreateExtractElement(value, i) : b_.CreateExtractValue(value, i));
      sum = b_.CreateAdd(b_.CreateMul(sum, b_.getInt64(0x1'0000'01b3)), part);
    }
    return sum;
  }

  CheckBuilder& b_;
  Instruction& instruction_;
  const Access access_;
  const Provenance::Numbers objects_;
  Provenance::Position position_{};
  Value* size_ = nullptr;
};

}  // namespace

void check_access(CheckBuilder& builder, Instruction& instruction, bool watch) {
  for (Access& access : accesses_of(instruction)) AccessGuard(builder, instruction, std::move(access)).run(watch);
}

}  // namespace weft::compiler
