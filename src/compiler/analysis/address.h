// Addresses as sums, and which accesses may touch the same bytes.
#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>
#include <utility>

namespace llvm {
class Loop;
class ScalarEvolution;
}  // namespace llvm

namespace weft::compiler {

/// `root + constant + sum of value * scale`. In a small object the sum is taken modulo 2^32, which is enough to
/// tell any two valid addresses apart; otherwise it is exact, with each value sign-extended.
struct AddressSum {
  using Term = std::pair<llvm::Value*, int64_t>;

  llvm::Value* root = nullptr;
  llvm::SmallVector<Term, 4> terms;
  int64_t constant = 0;
  bool modular = false;
  int64_t wide_constant = 0;  // `constant` modulo 2^64, for a caller that divides the sum by an element size.

  /// Whether the two are a constant apart.
  bool is_beside(const AddressSum& other) const;
};

/// Looks through the steps that lead to `pointer` for as long as `expand` accepts them.
AddressSum address_sum(llvm::Value* pointer, const llvm::DataLayout& layout, bool small_objects,
                       llvm::function_ref<bool(const llvm::Value*)> expand);

/// How many bytes the pointer moves in each iteration of the loop: 0 if it stays, `unknown_step` if it moves evenly by
/// an amount that is not a constant, and nothing if it moves in some other way. A guess, as it ignores overflow.
std::optional<int64_t> step_per_iteration(llvm::Value* pointer, const llvm::Loop& loop,
                                          llvm::ScalarEvolution& evolution);
inline constexpr int64_t unknown_step = int64_t{1} << 40;

/// By address space and by the scopes that `annotate_objects` gave them.
bool may_alias(const llvm::Instruction& first, const llvm::Instruction& second);

}  // namespace weft::compiler
