#include "compiler/analysis/waiting.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "abi/query.h"
#include "compiler/analysis/address.h"
#include "compiler/analysis/item.h"
#include "compiler/analysis/lock_free.h"
#include "compiler/analysis/loop_analyses.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// A loop with at most this many iterations ends soon whatever the other work-items do.
constexpr unsigned max_bounded_trip_count = 1024;

/// Whether a write may change what the load reads. Different variables and arguments are taken to be disjoint.
bool may_write_to(const Instruction& write, const LoadInst& load) {
  const auto is_identified = [](const Value* object) {
    return isa<AllocaInst, GlobalVariable, Argument>(object) || record_offset(object);
  };
  const Value* object = getUnderlyingObject(load.getPointerOperand(), 0);
  const auto may_point_to_object = [&](const Value* pointer) {
    if (!pointer->getType()->isPointerTy() || isa<Function>(pointer)) return false;
    const Value* other = getUnderlyingObject(pointer, 0);
    return other == object || (!(is_identified(object) && is_identified(other)) && may_alias(write, load));
  };
  return write.mayWriteToMemory() && (isa<StoreInst>(write) ? may_point_to_object(write.getOperand(1))
                                                            : any_of(write.operand_values(), may_point_to_object));
}

/// Every instruction of the loop that may have a say in when it ends.
SmallPtrSet<const Instruction*, 16> exit_slice(const Loop& loop, const DominatorTree& dominators) {
  SmallPtrSet<const Instruction*, 16> slice;
  SmallVector<const Value*> work;
  SmallPtrSet<const Value*, 4> objects;
  SmallPtrSet<const BasicBlock*, 16> passed;
  // Those on the ways to the block within one iteration, or for the header, on the ways back to it.
  const auto add_branches_before = [&](const BasicBlock* block) {
    SmallVector<const BasicBlock*> earlier(predecessors(block));
    while (!earlier.empty()) {
      const BasicBlock* next = earlier.pop_back_val();
      if (!loop.contains(next) || !passed.insert(next).second) continue;
      work.push_back(next->getTerminator());
      if (next != loop.getHeader()) append_range(earlier, predecessors(next));
    }
  };
  if (!loop.getLoopLatch()) add_branches_before(loop.getHeader());
  for (const BasicBlock* block : loop.blocks()) {
    if (!loop.isLoopExiting(block)) continue;
    work.push_back(block->getTerminator());
    if (loop.getLoopLatch() && !dominators.dominates(block, loop.getLoopLatch())) add_branches_before(block);
  }
  while (!work.empty()) {
    const auto* step = dyn_cast<Instruction>(work.pop_back_val());
    if (!step || !loop.contains(step) || !slice.insert(step).second) continue;
    append_range(work, step->operands());
    if (isa<PHINode>(step) && step->getParent() != loop.getHeader()) add_branches_before(step->getParent());
    const auto* load = dyn_cast<LoadInst>(step);
    if (!load || is_shared_read(*load) || record_offset(load) ||
        !objects.insert(getUnderlyingObject(load->getPointerOperand(), 0)).second) {
      continue;
    }
    for (const BasicBlock* block : loop.blocks()) {
      for (const Instruction& other : *block) {
        if (!may_write_to(other, *load)) continue;
        work.push_back(&other);
        add_branches_before(block);
      }
    }
  }
  return slice;
}

bool loop_may_wait(const Loop& loop, const DominatorTree& dominators) {
  SmallVector<AtomicCmpXchgInst*> swaps;
  bool has_fence = false, has_shared_read = false;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) swaps.push_back(swap);
      has_fence |= isa<FenceInst>(instruction);
      has_shared_read |= is_shared_read(instruction);
    }
  }
  const auto is_lock_free = [&](AtomicCmpXchgInst* swap) { return is_lock_free_update(loop, *swap, dominators); };
  if (!(has_fence || has_shared_read) || any_of(swaps, is_lock_free)) return false;
  return any_of(exit_slice(loop, dominators), [&](const Instruction* step) {
    const auto* load = dyn_cast<LoadInst>(step);
    return is_shared_read(*step) ||
           (has_fence && load && !record_offset(load) && load->getPointerAddressSpace() != WEFT_PRIVATE);
  });
}

/// Cycles with several entries are no loops to `LoopInfo`.
bool has_irreducible_cycle_with_shared_read(Function& function) {
  CycleInfo cycles;
  cycles.compute(function);
  return any_of(function, [&](const BasicBlock& block) {
    const Cycle* cycle = cycles.getCycle(&block);
    while (cycle && cycle->isReducible()) cycle = cycle->getParentCycle();
    return cycle && any_of(block, is_shared_read);
  });
}

}  // namespace

bool is_shared_read(const Instruction& instruction) {
  if (instruction.use_empty() || !(instruction.isAtomic() || instruction.isVolatile())) return false;
  const Value* pointer = isa<LoadInst>(instruction) ? instruction.getOperand(0) : nullptr;
  return !pointer || !isa<AllocaInst>(getUnderlyingObject(pointer));
}

bool may_wait(Function& function) {
  if (none_of(instructions(function), [](const Instruction& i) { return isa<FenceInst>(i) || is_shared_read(i); }))
    return false;
  return has_irreducible_cycle_with_shared_read(function) || !find_waiting_loop_headers(function).empty();
}

SmallVector<BasicBlock*> find_waiting_loop_headers(Function& function) {
  LoopAnalyses a(function);
  SmallVector<BasicBlock*> headers;
  for (const Loop* loop : a.loops.getLoopsInPreorder()) {
    const unsigned max_trip_count = a.evolution.getSmallConstantMaxTripCount(loop);
    if ((max_trip_count == 0 || max_trip_count > max_bounded_trip_count) && loop_may_wait(*loop, a.dominators))
      headers.push_back(loop->getHeader());
  }
  return headers;
}

}  // namespace weft::compiler
