// Builds code that bounds a region's integers over a run of tiles.
#pragma once

#include <llvm/Analysis/ScalarEvolution.h>

#include "compiler/analysis/lanes.h"

namespace weft::compiler {

/// 64-bit signed bounds, which hold if `valid` does.
struct Interval {
  llvm::Value *least, *most, *valid;
};

class Intervals {
 public:
  /// Gives a value that is the same throughout the run at the builder's place, or null if it cannot.
  using Evaluator = std::function<llvm::Value*(llvm::Value*)>;

  /// The run begins at the position that `evaluate` gives for the parameters, and has `length` lanes.
  Intervals(llvm::IRBuilder<>& builder, llvm::Function& region, const Tile& tile, llvm::Value* length,
            llvm::ScalarEvolution& evolution, Evaluator evaluate);

  /// Lets the evaluator be asked for a load, whose result the caller knows to be the same throughout the run.
  void share_load(llvm::LoadInst& load) { shared_load_ = &load; }

  std::optional<Interval> of(llvm::Value* value) { return fitted(evolution_.getSCEV(value)); }

  /// Whether `left predicate right` holds throughout, or null if there is no telling.
  llvm::Value* always(llvm::CmpInst::Predicate predicate, llvm::Value* left, llvm::Value* right);

  /// Whether `dividend / divisor` is the same throughout and neither is negative, or null if there is no telling.
  llvm::Value* same_quotient(llvm::Value* dividend, llvm::Value* divisor);

 private:
  std::optional<Interval> bound(const llvm::SCEV* expression);
  std::optional<Interval> derive(const llvm::SCEV* expression);
  std::optional<Interval> fitted(const llvm::SCEV* expression);
  std::optional<Interval> natural(const llvm::SCEV* expression);
  std::optional<Interval> leaf(llvm::Value* value);
  std::optional<Interval> recurrence(const llvm::SCEVAddRecExpr& expression);
  Interval within(Interval interval, unsigned bits);
  Interval sum(const Interval& a, const Interval& b);
  Interval product(const Interval& a, const Interval& b);
  Interval quotient(const Interval& a, const Interval& b);
  llvm::Value* extreme(bool smaller, llvm::Value* a, llvm::Value* b);
  llvm::Value* both(llvm::Value* a, llvm::Value* b);

  llvm::IRBuilder<>& b_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> extents_;
  llvm::ScalarEvolution& evolution_;
  Evaluator evaluate_;
  const llvm::Value* shared_load_ = nullptr;
  llvm::DenseMap<const llvm::SCEV*, std::optional<Interval>> known_;
};

}  // namespace weft::compiler
