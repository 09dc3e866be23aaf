// Integers as sums of values that a whole work-group shares, for following its work-items one by one at compile time.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <map>

#include "compiler/analysis/typical.h"

namespace weft::compiler {

/// `constant` plus each symbol times its factor. It equals the integer that it stands for modulo that one's width.
struct GroupSum {
  using Factors = llvm::SmallVector<int64_t, 4>;  // By symbol, with no zeros at the end.

  Factors factors;
  int64_t constant = 0;

  /// Nothing where the numbers would get so large that 64 bits might not hold the sum.
  std::optional<GroupSum> plus(const GroupSum& other, int64_t times) const;
};

/// Answers questions about sums as they come out in the typical group, and notes the bounds that the answers rest on.
class GroupSums {
 public:
  /// Symbols and the guard are computed at the builder's place, in an item function.
  GroupSums(llvm::Function& region, const Typical& typical, llvm::IRBuilder<>& builder);

  /// The same value at the builder's place, if it is computed only from what the group shares.
  llvm::Value* copy(llvm::Value* value) { return copy_movable(value, b_, copies_); }
  std::optional<GroupSum> symbol(llvm::Value* value);
  /// A sum that is exactly the integer of that width and signedness.
  std::optional<GroupSum> exact(GroupSum sum, unsigned bits, bool is_signed);
  std::optional<bool> compare(llvm::CmpInst::Predicate predicate, const GroupSum& left, const GroupSum& right,
                              unsigned bits);

  llvm::Value* build(const GroupSum::Factors& factors);
  /// Whether every answer so far holds for this group.
  llvm::Value* build_guard();

 private:
  int64_t typical(const GroupSum& sum) const;
  void assume(const GroupSum& sum, int64_t least, int64_t most);

  const Typical& typical_;
  llvm::IRBuilder<>& b_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> copies_;
  llvm::MapVector<llvm::Value*, int64_t> symbols_;  // With their typical values.
  std::map<GroupSum::Factors, std::pair<int64_t, int64_t>> bounds_;
};

}  // namespace weft::compiler
