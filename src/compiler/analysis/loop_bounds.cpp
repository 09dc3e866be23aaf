#include "compiler/analysis/loop_bounds.h"

#include <llvm/Analysis/IteratedDominanceFrontier.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/analysis/item.h"
#include "compiler/analysis/loop_analyses.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// A nest of loops with at most this many iterations is short whatever decides them.
constexpr uint64_t max_short_trip_count = 64;

/// Follows data and control dependences backwards from the blocks and values that it is given.
class BackwardSlice {
 public:
  explicit BackwardSlice(Function& item) : post_dominators_(item) {}

  void add_block(BasicBlock* block) {
    if (blocks_.insert(block).second) new_blocks_.insert(block);
  }

  void add_value(Value* value) {
    if (!isa<Constant, BasicBlock>(value) && values_.insert(value).second) new_values_.push_back(value);
  }

  LoopBounds find_sources() {
    LoopBounds bounds;
    while (!new_values_.empty() || !new_blocks_.empty()) {
      if (new_values_.empty()) {
        add_controlling_branches();
        continue;
      }
      auto* instruction = dyn_cast<Instruction>(new_values_.pop_back_val());
      if (!instruction || record_offset(instruction)) {
        bounds.depends_on_launch = true;
        continue;
      }
      if (instruction->mayReadFromMemory()) return {.depends_on_launch = true, .depends_on_memory = true};
      for (Value* operand : instruction->operand_values()) add_value(operand);
      if (auto* phi = dyn_cast<PHINode>(instruction)) {
        for (BasicBlock* from : phi->blocks()) add_block(from), add_value(from->getTerminator());
      }
    }
    return bounds;
  }

 private:
  void add_controlling_branches() {
    ReverseIDFCalculator frontier(post_dominators_);
    frontier.setDefiningBlocks(new_blocks_);
    SmallVector<BasicBlock*> controlling;
    frontier.calculate(controlling);
    new_blocks_.clear();
    for (BasicBlock* block : controlling) add_value(block->getTerminator());
  }

  PostDominatorTree post_dominators_;
  SmallPtrSet<BasicBlock*, 16> blocks_, new_blocks_;
  SmallPtrSet<Value*, 32> values_;
  SmallVector<Value*> new_values_;
};

}  // namespace

LoopBounds analyse_loop_bounds(Function& item) {
  LoopAnalyses analyses(item);
  BackwardSlice slice(item);
  for (const Loop* loop : analyses.loops.getLoopsInPreorder()) {
    uint64_t trip_count = 1;
    for (const Loop* outer = loop; outer && trip_count != 0; outer = outer->getParentLoop())
      trip_count = SaturatingMultiply<uint64_t>(trip_count, analyses.evolution.getSmallConstantMaxTripCount(outer));
    if (trip_count == 0 || trip_count > max_short_trip_count) slice.add_block(loop->getHeader());
  }
  for (Instruction& instruction : instructions(item)) {
    auto* operation = dyn_cast<MemIntrinsic>(&instruction);
    if (operation && !isa<Constant>(operation->getLength())) slice.add_value(operation->getLength());
  }
  return slice.find_sources();
}

}  // namespace weft::compiler
