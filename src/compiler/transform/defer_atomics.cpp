#include "compiler/transform/defer_atomics.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/transform/annotate_objects.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr const char* mark = "weft.deferrable";
constexpr uint64_t entries = 4096, entry_bytes = 16;  // An address, or 0, and the operand that it is owed.

using Kind = std::pair<unsigned, Type*>;

Kind kind_of(const AtomicRMWInst& atomic) { return {atomic.getOperation(), atomic.getType()}; }

bool is_blind_update(const Instruction& instruction) {
  const auto* atomic = dyn_cast<AtomicRMWInst>(&instruction);
  return atomic && atomic->use_empty() && atomic->getOrdering() == AtomicOrdering::Monotonic &&
         is_contained(
             {AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::And, AtomicRMWInst::Or, AtomicRMWInst::Xor,
              AtomicRMWInst::Min, AtomicRMWInst::Max, AtomicRMWInst::UMin, AtomicRMWInst::UMax},
             atomic->getOperation());
}

/// Whether another thread, or the host, may rely on seeing the updates that came before the instruction.
bool may_publish(const Instruction& instruction) {
  if (const auto* fence = dyn_cast<FenceInst>(&instruction)) return fence->getSyncScopeID() != SyncScope::SingleThread;
  if (primitive_of(&instruction) == Primitive::host_call) return true;
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return swap->getPointerAddressSpace() != WEFT_LOCAL && isReleaseOrStronger(swap->getSuccessOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction))
    return update->getPointerAddressSpace() != WEFT_LOCAL && isReleaseOrStronger(update->getOrdering());
  const auto* store = dyn_cast<StoreInst>(&instruction);
  return store && store->getPointerAddressSpace() != WEFT_LOCAL && isReleaseOrStronger(store->getOrdering());
}

/// The table for one kind of operation.
class Table {
 public:
  Table(Function& entry, Value& scratch_memory, uint64_t offset, Kind kind)
      : operation_(static_cast<AtomicRMWInst::BinOp>(kind.first)),
        type_(kind.second),
        b_(&entry.getEntryBlock().back()) {
    base_ = b_.CreateInBoundsPtrAdd(&scratch_memory, b_.getInt64(offset));
    b_.CreateMemSet(base_, b_.getInt8(0), entries * entry_bytes, Align(64));
  }

  void defer(AtomicRMWInst& atomic) {
    b_.SetInsertPoint(&atomic);
    Value* address = b_.CreatePtrToInt(atomic.getPointerOperand(), b_.getInt64Ty());
    Value* entry =
        entry_at(b_.CreateAnd(b_.CreateLShr(address, Log2_32(type_->getIntegerBitWidth() / 8)), entries - 1));
    Instruction *hit = nullptr, *miss = nullptr;
    SplitBlockAndInsertIfThenElse(b_.CreateICmpEQ(b_.CreateLoad(b_.getInt64Ty(), entry), address), atomic.getIterator(),
                                  &hit, &miss, MDBuilder(b_.getContext()).createLikelyBranchWeights());
    b_.SetInsertPoint(hit);
    const AtomicRMWInst::BinOp combine = operation_ == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation_;
    b_.CreateStore(buildAtomicRMWValue(combine, b_, b_.CreateLoad(type_, owed(entry)), atomic.getValOperand()),
                   owed(entry));
    write_back(entry, *miss);
    b_.SetInsertPoint(miss);
    b_.CreateStore(address, entry);
    b_.CreateStore(atomic.getValOperand(), owed(entry));
    atomic.eraseFromParent();
  }

  void flush(Instruction& before) {
    const auto [body, index] = SplitBlockAndInsertSimpleForLoop(b_.getInt64(entries), before.getIterator());
    b_.SetInsertPoint(body);
    write_back(entry_at(index), *body);
  }

 private:
  Value* entry_at(Value* index) {
    return b_.CreateInBoundsGEP(ArrayType::get(b_.getInt8Ty(), entry_bytes), base_, index);
  }
  Value* owed(Value* entry) { return b_.CreateInBoundsPtrAdd(entry, b_.getInt64(8)); }

  void write_back(Value* entry, Instruction& before) {
    b_.SetInsertPoint(&before);
    Value* address = b_.CreateLoad(b_.getInt64Ty(), entry);
    b_.SetInsertPoint(SplitBlockAndInsertIfThen(b_.CreateIsNotNull(address), before.getIterator(), false));
    Value* operand = b_.CreateLoad(type_, owed(entry));
    b_.CreateAtomicRMW(operation_, b_.CreateIntToPtr(address, b_.getPtrTy(WEFT_GLOBAL)), operand, {},
                       AtomicOrdering::Monotonic);
  }

  AtomicRMWInst::BinOp operation_;
  Type* type_;
  IRBuilder<> b_;
  Value* base_ = nullptr;
};

}  // namespace

bool mark_deferrable_atomics(Function& item, const KernelInfo& kernel, const Facts& facts) {
  if (none_of(instructions(item), is_blind_update) || any_of(instructions(item), may_publish)) return false;
  MapVector<size_t, SmallVector<Instruction*>> accesses;
  for (Instruction& instruction : instructions(item)) {
    Value* pointer = accessed_pointer(instruction);
    if (!pointer && isa<CallInst>(instruction) && any_of(instruction.operand_values(), [](const Value* operand) {
          return operand->getType()->isPointerTy() && !isa<Function>(operand) &&
                 operand->getType()->getPointerAddressSpace() != WEFT_PRIVATE;
        })) {
      return false;
    }
    if (!pointer || !is_contained({WEFT_GLOBAL, WEFT_GENERIC}, pointer->getType()->getPointerAddressSpace())) continue;
    const std::optional<size_t> argument = argument_behind(pointer, kernel);
    if (!argument) return false;
    accesses[*argument].push_back(&instruction);
  }
  bool any = false;
  for (const auto& [argument, all] : accesses) {
    const auto is_alike = [&](const Instruction* access) {
      return is_blind_update(*access) && kind_of(*cast<AtomicRMWInst>(access)) == kind_of(*cast<AtomicRMWInst>(all[0]));
    };
    if ((facts.traits.overlapping & Traits::bit_of(argument)) != 0 || !all_of(all, is_alike)) continue;
    for (Instruction* atomic : all) atomic->setMetadata(mark, MDNode::get(item.getContext(), {}));
    any = true;
  }
  return any;
}

void defer_atomics(Function& entry, Value& scratch_memory, Arena& scratch) {
  MapVector<Kind, SmallVector<AtomicRMWInst*>> marked;
  SmallVector<Instruction*> returns;
  for (Instruction& instruction : instructions(entry)) {
    auto* atomic = dyn_cast<AtomicRMWInst>(&instruction);
    if (atomic && atomic->getMetadata(mark)) marked[kind_of(*atomic)].push_back(atomic);
    if (isa<ReturnInst>(instruction)) returns.push_back(&instruction);
  }
  // The tables are cleared at the end of the entry block, so nothing else may run there.
  SplitBlock(&entry.getEntryBlock(), entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (const auto& [kind, atomics] : marked) {
    Table table(entry, scratch_memory, scratch.allocate(entries * entry_bytes, Align(64)), kind);
    for (AtomicRMWInst* atomic : atomics) table.defer(*atomic);
    for (Instruction* exit : returns) table.flush(*exit);
  }
}

}  // namespace weft::compiler
