#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace weft::compiler {

/// The ranges of a function's scalar integers, narrowed by the branch conditions that dominate their uses.
///
/// Every range starts as the full set and only shrinks, so the result is valid after any number of calls to `refine`.
/// One call takes linear time, and carries ranges once around each loop.
class ValueRanges {
 public:
  /// Gives a range for a load, or nothing.
  using LoadRange = std::function<std::optional<llvm::ConstantRange>(const llvm::LoadInst&)>;

  ValueRanges(llvm::Function& function, LoadRange get_load_range);

  /// Visits each reachable instruction of integer type after its operands, and then computes its range.
  void refine(llvm::function_ref<void(llvm::Instruction&)> visit);

  /// The range of the value wherever `block` uses it.
  llvm::ConstantRange get_range(const llvm::Value* value, const llvm::BasicBlock* block) const;

  llvm::ArrayRef<llvm::BasicBlock*> get_reverse_post_order() const { return blocks_; }
  bool has_cycle() const { return has_cycle_; }

 private:
  /// Holds in the blocks that `block` dominates.
  struct Constraint {
    const llvm::BasicBlock* block;
    llvm::ConstantRange range;
  };
  using ConstraintVisitor = llvm::function_ref<void(const llvm::Value*, const llvm::ConstantRange&)>;

  void visit_edge_constraints(const llvm::BasicBlock* from, const llvm::BasicBlock* to, ConstraintVisitor visit) const;
  void visit_constraints(const llvm::Value* condition, bool holds, const llvm::BasicBlock* block, unsigned depth,
                         ConstraintVisitor visit) const;
  llvm::ConstantRange compute_range(const llvm::Instruction& instruction) const;
  llvm::ConstantRange compute_phi_range(const llvm::PHINode& phi) const;

  LoadRange get_load_range_;
  llvm::DominatorTree dominators_;
  llvm::SmallVector<llvm::BasicBlock*> blocks_;
  bool has_cycle_ = false;
  llvm::DenseMap<const llvm::Value*, llvm::ConstantRange> ranges_;
  llvm::DenseMap<const llvm::Value*, llvm::SmallVector<Constraint, 1>> constraints_;
};

}  // namespace weft::compiler
