#include "compiler/transform/lay_out_private.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bit>

#include "compiler/analysis/item.h"
#include "compiler/analysis/records.h"
#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// Private addresses are compared and gathered as 32-bit offsets from a common base, if all of them are this close.
constexpr uint64_t max_small_private_bytes = uint64_t{1} << 30;

/// All that is done with a variable's address.
struct Uses {
  SetVector<Instruction*> pointers;
  SmallSetVector<Instruction*, 8> accesses, comparisons;
  unsigned unit = 0;  // The size of the elements to interleave.
};

std::optional<Uses> find_uses(AllocaInst& variable) {
  Uses uses;
  uses.pointers.insert(&variable);
  std::array<unsigned, 4> votes{};
  unsigned largest_unit = 8;
  for (size_t i = 0; i < uses.pointers.size(); ++i) {
    for (const Use& use : uses.pointers[i]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst, FreezeInst>(user)) {
        uses.pointers.insert(user);
      } else if (isa<ICmpInst>(user)) {
        uses.comparisons.insert(user);
      } else if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        const unsigned size = element_size(getLoadStoreType(user));
        if (size == 0) return {};
        ++votes[std::countr_zero(size)];
        if (getLoadStoreAlignment(user) < size)
          largest_unit = std::min<unsigned>(largest_unit, getLoadStoreAlignment(user).value());
        uses.accesses.insert(user);
      } else {
        return {};
      }
    }
  }
  for (const Instruction* user : concat<Instruction* const>(uses.pointers, uses.comparisons)) {
    for (Value* operand : user->operands()) {
      const bool is_own = isa<UndefValue>(operand) || uses.pointers.contains(dyn_cast<Instruction>(operand));
      if (operand->getType()->isPointerTy() && !is_own) return {};
    }
  }
  uses.unit = std::min(largest_unit, 1U << (max_element(votes) - votes.begin()));
  return uses;
}

class Interleaver {
 public:
  Interleaver(const Uses& uses, Value* base, unsigned lanes) : uses_(uses), base_(base), lanes_(lanes) {}

  void run() {
    for (Instruction* access : uses_.accesses) rewrite(*access);
    for (Instruction* comparison : uses_.comparisons) {
      Value *left = offset_of(comparison->getOperand(0)), *right = offset_of(comparison->getOperand(1));
      comparison->replaceAllUsesWith(
          IRBuilder<>(comparison).CreateICmp(cast<ICmpInst>(comparison)->getSignedPredicate(), left, right));
    }
    for (Instruction* old : concat<Instruction* const>(uses_.accesses, uses_.comparisons, uses_.pointers)) {
      if (!old->use_empty()) old->replaceAllUsesWith(PoisonValue::get(old->getType()));
      old->eraseFromParent();
    }
  }

 private:
  /// The byte offset that the pointer had in its variable.
  Value* offset_of(Value* pointer) {
    Type* type = Type::getInt32Ty(pointer->getContext());
    if (isa<AllocaInst, UndefValue>(pointer)) return Constant::getNullValue(type);
    if (Value* known = offsets_.lookup(pointer)) return known;
    auto* step = cast<Instruction>(pointer);
    IRBuilder<> builder(step);
    if (auto* phi = dyn_cast<PHINode>(step)) {
      PHINode* merged = builder.CreatePHI(type, phi->getNumIncomingValues());
      offsets_[pointer] = merged;
      for (const auto& [value, block] : zip(phi->incoming_values(), phi->blocks()))
        merged->addIncoming(offset_of(value), block);
      return merged;
    }
    Value* offset = offset_of(step->getOperand(isa<SelectInst>(step) ? 1 : 0));
    if (isa<SelectInst>(step))
      offset = builder.CreateSelect(step->getOperand(0), offset, offset_of(step->getOperand(2)));
    if (isa<GetElementPtrInst>(step)) {
      offset = builder.CreateAdd(builder.CreateTrunc(emitGEPOffset(&builder, step->getDataLayout(), step, true), type),
                                 offset);
    }
    return offsets_[pointer] = offset;
  }

  void rewrite(Instruction& access) {
    Value* offset = offset_of(getLoadStorePointerOperand(&access));
    IRBuilder<> builder(&access);
    Type* type = getLoadStoreType(&access);
    const unsigned size = element_size(type), piece = std::min(size, uses_.unit);
    Value* within = size < uses_.unit ? builder.CreateAnd(offset, uses_.unit - 1) : builder.getInt32(0);
    Value* spread =
        builder.CreateAdd(builder.CreateNSWMul(builder.CreateSub(offset, within), builder.getInt32(lanes_)), within);
    Value* first = builder.CreateInBoundsPtrAdd(base_, spread);
    const auto address = [&](unsigned byte) {
      return builder.CreateInBoundsPtrAdd(first, builder.getInt64(uint64_t{byte} * lanes_));
    };
    IntegerType* whole = builder.getIntNTy(8 * size);
    Type* part = piece == size ? type : builder.getIntNTy(8 * piece);
    if (isa<StoreInst>(access)) {
      Value* value = access.getOperand(0);
      for (unsigned byte = 0; byte < size; byte += piece) {
        Value* bits =
            piece == size
                ? value
                : builder.CreateTrunc(
                      builder.CreateLShr(builder.CreateBitOrPointerCast(value, whole), uint64_t{8} * byte), part);
        builder.CreateAlignedStore(bits, address(byte), Align(piece));
      }
      return;
    }
    Value* value = builder.CreateAlignedLoad(part, first, Align(piece));
    for (unsigned byte = piece; byte < size; byte += piece) {
      Value* bits = builder.CreateZExt(builder.CreateAlignedLoad(part, address(byte), Align(piece)), whole);
      value = builder.CreateOr(builder.CreateZExt(value, whole), builder.CreateShl(bits, uint64_t{8} * byte));
    }
    access.replaceAllUsesWith(builder.CreateBitOrPointerCast(value, type));
  }

  const Uses& uses_;
  Value* base_;
  unsigned lanes_;
  DenseMap<Value*, Value*> offsets_;
};

}  // namespace

uint64_t private_bytes(const Function& item) {
  uint64_t bytes = 0;
  for (const Instruction& instruction : instructions(item)) {
    const auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable) bytes += variable->getAllocationSize(item.getDataLayout()).value_or(TypeSize::getZero());
  }
  return bytes;
}

void lay_out_private(Function& item, unsigned lanes, uint64_t slots, Arena& scratch) {
  const bool is_large = private_bytes(item) * slots > max_small_private_bytes;
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : make_early_inc_range(instructions(item))) {
    if (auto* variable = dyn_cast<AllocaInst>(&instruction)) variables.push_back(variable);
    if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
  }
  for (AllocaInst* variable : variables) {
    IRBuilder<> builder(&*item.getEntryBlock().begin());
    const Align alignment = std::max(variable->getAlign(), Align(8));
    const uint64_t bytes =
        alignTo(variable->getAllocationSize(item.getDataLayout()).value_or(TypeSize::getZero()), alignment);
    const uint64_t offset = scratch.allocate(bytes * slots, std::max(alignment, Align(64)));
    Value* all = builder.CreateInBoundsPtrAdd(param(item, Param::scratch), builder.getInt64(offset));
    Value* slot = builder.CreateZExt(param(item, Param::slot), builder.getInt64Ty());
    const auto element = [&](Value* array, Value* index, uint64_t size) {
      return builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), size), array, index);
    };
    if (is_large) {
      // The conversion hides the common base, so that each work-item's variable is an object of its own.
      Value* first = builder.CreatePtrToInt(all, builder.getInt64Ty());
      replace(*variable,
              builder.CreateIntToPtr(builder.CreateAdd(first, builder.CreateMul(slot, builder.getInt64(bytes))),
                                     variable->getType()));
    } else if (const std::optional<Uses> uses = lanes > 1 ? find_uses(*variable) : std::nullopt) {
      Value* tile = element(all, builder.CreateLShr(slot, Log2_32(lanes)), bytes * lanes);
      Interleaver(*uses, element(tile, builder.CreateAnd(slot, lanes - 1), uses->unit), lanes).run();
    } else {
      replace(*variable, element(all, slot, bytes));
    }
  }
}

}  // namespace weft::compiler
