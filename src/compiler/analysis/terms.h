#pragma once

#include <deque>
#include <map>

#include "compiler/analysis/loop_analyses.h"
#include "compiler/bounds.h"

namespace weft::compiler {

/// Writes an item function's integers as terms, which can be bounded once the launch is known.
///
/// A value is written as it is at a block: narrowed by the branches that lead there, and so are the values that it is
/// made from. A pointer is written as its distance from the object behind it.
class TermWriter {
 public:
  TermWriter(llvm::Function& item, std::vector<Term>& terms);

  /// Its bounds are empty for a box in which no work-item reaches the block.
  uint32_t at(llvm::BasicBlock& block, llvm::Value* value) { return when(of(value, guards_of(&block)), reach(&block)); }

 private:
  /// A comparison that holds, and those that held before it was made.
  struct Guard {
    const Guard* outer;
    llvm::CmpInst::Predicate predicate;
    llvm::Value *left, *right;
  };

  const Guard* guards_of(llvm::BasicBlock* block);
  const Guard* guards_of(llvm::BasicBlock* from, llvm::BasicBlock* to);
  const Guard* assuming(const Guard* outer, llvm::Value* condition, bool holds);

  uint32_t add(const Term& term);
  uint32_t constant(int64_t number, uint8_t bits = 64);
  uint32_t relate(Term::Op op, uint32_t left, llvm::CmpInst::Predicate predicate, uint32_t right);
  uint32_t narrow(uint32_t term, llvm::Value* value, const Guard* guards, const Guard* end);
  uint32_t when(uint32_t term, uint32_t reached);
  /// A term whose bounds are empty where the block, or the edge, is not reached.
  uint32_t reach(llvm::BasicBlock* block);
  uint32_t reach(llvm::BasicBlock* from, llvm::BasicBlock* to);
  uint32_t of(llvm::Value* value, const Guard* guards);
  uint32_t derive(llvm::Value* value, uint8_t bits, const Guard* guards);
  std::optional<uint32_t> regrouped(llvm::Instruction& sum, uint8_t bits, const Guard* guards);
  uint32_t of_address(llvm::GEPOperator& address, const Guard* guards);
  uint32_t of_phi(llvm::PHINode& phi, uint8_t bits, const Guard* guards);
  uint32_t of_recurrence(uint32_t start, const llvm::SCEVAddRecExpr& expression, const Guard* guards);
  uint32_t of_evolution(const llvm::SCEV* expression, const Guard* guards);

  llvm::Function& item_;
  LoopAnalyses analyses_;
  std::vector<Term>& terms_;
  std::map<Term, uint32_t> indexes_;
  std::deque<Guard> guards_;
  llvm::DenseMap<llvm::BasicBlock*, const Guard*> block_guards_;
  llvm::DenseMap<std::pair<const void*, const Guard*>, uint32_t> written_;
};

}  // namespace weft::compiler
