#include "compiler/transform/lower_for_cpu.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/facts.h"
#include "compiler/transform/annotate_objects.h"

namespace weft::compiler {

using namespace llvm;

void lower_cpu_primitives(Function& item, uint64_t local_bytes, uint64_t scratch_bytes) {
  for (CallInst* call : calls_to(Primitive::space_of, item)) {
    IRBuilder<> b(call);
    const auto distance_from = [&](Param base) {
      return b.CreateSub(b.CreatePtrToInt(call->getArgOperand(0), b.getInt64Ty()),
                         b.CreatePtrToInt(param(item, base), b.getInt64Ty()));
    };
    Value* dynamic_bytes = load_from_record(b, b.getInt64Ty(), offsetof(LaunchHeader, dynamic_local_bytes));
    Value* is_local = b.CreateICmpULE(b.CreateAdd(distance_from(Param::local), b.getInt64(local_bytes)),
                                      b.CreateAdd(dynamic_bytes, b.getInt64(local_bytes)));
    Value* is_private = b.CreateICmpULE(distance_from(Param::scratch), b.getInt64(scratch_bytes));
    replace(*call, b.CreateSelect(is_local, b.getInt32(WEFT_LOCAL),
                                  b.CreateSelect(is_private, b.getInt32(WEFT_PRIVATE), b.getInt32(WEFT_GLOBAL))));
  }
  for (CallInst* call : calls_to(Primitive::host_call, item)) {
    IRBuilder<> b(call);
    auto* type = FunctionType::get(b.getInt64Ty(), {b.getPtrTy(), b.getInt32Ty(), b.getPtrTy()}, false);
    Value* function = load_from_record(b, b.getPtrTy(), offsetof(LaunchHeader, host_function));
    Value* context = load_from_record(b, b.getPtrTy(), offsetof(LaunchHeader, host_context));
    replace(*call, b.CreateCall(type, function, {context, call->getArgOperand(0), call->getArgOperand(1)}));
  }
}

void order_relaxed_atomics(Function& function) {
  const auto strengthen = [](auto* atomic, AtomicOrdering ordering) {
    if (atomic && atomic->getOrdering() == AtomicOrdering::Monotonic) atomic->setOrdering(ordering);
  };
  for (Instruction& instruction : instructions(function)) {
    strengthen(dyn_cast<LoadInst>(&instruction), AtomicOrdering::Acquire);
    strengthen(dyn_cast<StoreInst>(&instruction), AtomicOrdering::Release);
    strengthen(dyn_cast<AtomicRMWInst>(&instruction), AtomicOrdering::AcquireRelease);
    auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction);
    if (swap && swap->getSuccessOrdering() == AtomicOrdering::Monotonic)
      swap->setSuccessOrdering(AtomicOrdering::AcquireRelease);
  }
}

void allow_unaligned_vectors(Function& function) {
  const Align max_alignment(8);  // No instruction that moves up to 8 bytes needs any.
  for (Instruction& instruction : instructions(function)) {
    if (auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
      for (unsigned index = 0; index < call->arg_size(); ++index) {
        if (call->getParamAlign(index).valueOrOne() > max_alignment)
          call->addParamAttr(index, Attribute::getWithAlignment(call->getContext(), max_alignment));
      }
    } else if (isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic() &&
               !instruction.hasMetadata(LLVMContext::MD_nontemporal)) {
      setLoadStoreAlignment(&instruction, std::min(getLoadStoreAlignment(&instruction), max_alignment));
    }
  }
}

void demote_local_atomics(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!instruction.isAtomic()) continue;
    if (const auto* fence = dyn_cast<FenceInst>(&instruction)) {
      if (fence->getSyncScopeID() == SyncScope::SingleThread) instruction.eraseFromParent();
    } else if (accessed_pointer(instruction)->getType()->getPointerAddressSpace() != WEFT_LOCAL) {
      continue;
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      update->setVolatile(false);
      lowerAtomicRMWInst(update);
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      lowerAtomicCmpXchgInst(swap);
    } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      load->setAtomic(AtomicOrdering::NotAtomic);
    } else {
      cast<StoreInst>(instruction).setAtomic(AtomicOrdering::NotAtomic);
    }
  }
}

}  // namespace weft::compiler
