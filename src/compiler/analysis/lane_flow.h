// The order in which a tile runs a function's blocks when its lanes disagree about branches:
// partial linearisation (Moll and Hack, 2018), with a test that skips blocks that no lane has reached.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace weft::compiler {

/// The function must be reducible, in loop-simplify form, and have only branches and one return as terminators.
class LaneFlow {
 public:
  /// Indices of steps, in ascending order.
  using Steps = llvm::SmallVector<unsigned, 4>;

  /// A block, or the back edge of the loop that `block` heads.
  struct Step {
    llvm::BasicBlock* block = nullptr;
    bool is_back_edge = false;
    bool divergent = false;     // Lanes may take different successors.
    bool may_be_empty = false;  // The tile may arrive here with no lane.
    bool is_join = false;       // Lanes may arrive by different edges, or in different iterations.
    Steps pending;              // Where the lanes that are not here wait. Empty: all lanes are here.
  };

  LaneFlow(llvm::Function& function, const llvm::DominatorTree& dominators, const llvm::LoopInfo& loops);

  /// Takes note that the block's branch is divergent. Returns whether that is new.
  bool mark_divergent(const llvm::BasicBlock* block);
  /// Works out the rest of each step from the branches marked so far.
  void update();

  /// Each comes after those that lead to it, and a loop's steps are consecutive.
  const std::vector<Step>& steps() const { return steps_; }
  unsigned index_of(const llvm::BasicBlock* block) const { return index_.at(block); }
  const Step& step_of(const llvm::BasicBlock* block) const { return steps_[index_of(block)]; }

  /// The step that an edge leads to.
  unsigned target(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const;
  /// The step that runs after `step` has sent lanes to `targets`.
  static unsigned next(const Step& step, llvm::ArrayRef<unsigned> targets);

 private:
  void route(const Step& from, llvm::ArrayRef<unsigned> targets);

  std::vector<Step> steps_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> index_, back_edge_;
};

}  // namespace weft::compiler
