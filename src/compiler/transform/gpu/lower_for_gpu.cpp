#include "compiler/transform/gpu/lower_for_gpu.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/analysis/lanes.h"
#include "compiler/gpu_variant.h"
#include "compiler/transform/annotate_objects.h"

namespace weft::compiler {

using namespace llvm;

namespace {

Value* lower_sub_group_call(CallInst& call, unsigned width, bool all_are_here) {
  IRBuilder<> b(&call);
  Value* lanes =
      all_are_here ? static_cast<Value*>(b.getInt32(~0U)) : b.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  switch (primitive_of(&call)) {
    case Primitive::shuffle: {
      // The instruction's last operand holds the bits of a lane's number that name its segment, and the highest lane.
      Value* segments = b.getInt32((gpu_sub_group_size - width) << 8 | (gpu_sub_group_size - 1));
      return b.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                               {lanes, call.getArgOperand(0), call.getArgOperand(1), segments});
    }
    case Primitive::ballot: {
      Value* votes =
          b.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {lanes, b.CreateIsNotNull(call.getArgOperand(0))});
      if (width != gpu_sub_group_size) {
        Value* first_lane = b.CreateAnd(b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {}), -width);
        votes = b.CreateAnd(b.CreateLShr(votes, first_lane), maxUIntN(width));
      }
      return b.CreateZExt(votes, call.getType());
    }
    default: return b.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {lanes});
  }
}

/// No memory is shared with another device while a kernel runs, so the widest scope is this one.
void scope_atomic(Instruction& atomic) {
  const Value* pointer = accessed_pointer(atomic);
  const bool within_group = pointer ? pointer->getType()->getPointerAddressSpace() == WEFT_LOCAL
                                    : getAtomicSyncScopeID(&atomic) == SyncScope::SingleThread;
  const SyncScope::ID scope = atomic.getContext().getOrInsertSyncScopeID(within_group ? "block" : "device");
  setAtomicSyncScopeID(&atomic, scope);
  auto* update = dyn_cast<AtomicRMWInst>(&atomic);
  if (!update) return;
  // The code generator ignores an update's order.
  const AtomicOrdering order = update->getOrdering();
  update->setOrdering(AtomicOrdering::Monotonic);
  if (isReleaseOrStronger(order)) IRBuilder<>(update).CreateFence(order, scope);
  if (isAcquireOrStronger(order)) IRBuilder<>(update->getNextNode()).CreateFence(AtomicOrdering::AcquireRelease, scope);
}

}  // namespace

void lower_sub_groups(Function& item, unsigned width) {
  const Lanes lanes(item, {.whole_group = true});
  for (const Primitive primitive : {Primitive::shuffle, Primitive::ballot, Primitive::sub_group_barrier}) {
    for (CallInst* call : calls_to(primitive, item)) {
      replace(*call, lower_sub_group_call(*call, width, lanes.flow().step_of(call->getParent()).pending.empty()));
    }
  }
}

void lower_gpu_primitives(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    IRBuilder<> b(&instruction);
    const Primitive primitive = primitive_of(&instruction);
    if (instruction.isAtomic()) {
      scope_atomic(instruction);
    } else if (primitive == Primitive::barrier) {
      replace(instruction, b.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.getInt32(0)}));
    } else if (primitive == Primitive::first_lane) {
      replace(instruction, instruction.getOperand(0));
    } else if (primitive == Primitive::space_of) {
      Value* is_local = b.CreateIntrinsic(Intrinsic::nvvm_isspacep_shared, {instruction.getOperand(0)});
      Value* is_private = b.CreateIntrinsic(Intrinsic::nvvm_isspacep_local, {instruction.getOperand(0)});
      replace(instruction,
              b.CreateSelect(is_local, b.getInt32(WEFT_LOCAL),
                             b.CreateSelect(is_private, b.getInt32(WEFT_PRIVATE), b.getInt32(WEFT_GLOBAL))));
    } else if (primitive != Primitive::none) {
      report_fatal_error("a GPU cannot enqueue kernels");
    }
  }
}

}  // namespace weft::compiler
