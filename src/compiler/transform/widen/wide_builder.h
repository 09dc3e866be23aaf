// Builds IR on values that have one element a lane.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "compiler/target/cpu_target.h"

namespace weft::compiler {

using Values = llvm::SmallVector<llvm::Value*, 4>;

/// A mask is a vector of i1, or null where every lane is active.
class WideBuilder : public llvm::IRBuilder<> {
 public:
  WideBuilder(llvm::Function& function, unsigned lanes, const CpuTarget& target)
      : IRBuilder(function.getContext()), function_(function), lanes_(lanes), target_(target) {}

  unsigned lanes() const { return lanes_; }
  const CpuTarget& target() const { return target_; }

  /// A vector for a scalar; for a vector or an aggregate, an aggregate of its parts' wide types.
  llvm::Type* wide_type(llvm::Type* type) const;
  llvm::Value* splat(llvm::Value* value);
  llvm::Value* blend(llvm::Value* mask, llvm::Value* active, llvm::Value* inactive);
  /// `count` elements of a vector, from `first` on.
  llvm::Value* slice(llvm::Value* vector, unsigned first, unsigned count);
  llvm::Value* join(llvm::ArrayRef<llvm::Value*> vectors);
  /// For each element of `from`, the 32-bit element that it names in a row of x86 registers of 32 or 64 bytes.
  llvm::Value* pick(llvm::ArrayRef<llvm::Value*> registers, llvm::Value* from);
  /// For each lane, the 32-bit element of `source` that `from` names.
  llvm::Value* permute(llvm::Value* source, llvm::Value* from);

  llvm::Value* materialise(llvm::Value* mask);
  /// The lanes of `mask` in which `condition` holds, whatever it is in the others.
  llvm::Value* narrow(llvm::Value* mask, llvm::Value* condition);
  llvm::Value* bits(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask) { return CreateIsNotNull(bits(mask)); }
  llvm::Value* all(llvm::Value* mask) { return CreateIsNull(CreateNot(bits(mask))); }
  /// The element in the first active lane, of which there must be one.
  llvm::Value* first_active(llvm::Value* mask, llvm::Value* vector);

  llvm::AllocaInst* variable(llvm::Type* type);
  llvm::BasicBlock* new_block(const llvm::Twine& name = "");

  /// The values of `likely` if the condition holds, else those of `otherwise`; without that, zeros.
  Values branch(llvm::Value* condition, llvm::function_ref<Values()> likely,
                llvm::function_ref<Values()> otherwise = nullptr);

  /// An operand of `each_lane`: `value` is wide, unless it has the type `type` itself.
  struct Operand {
    llvm::Value* value;
    llvm::Type* type;
  };

  /// Runs `body` for each active lane in turn on the operands' values there, and gathers what it returns, if anything.
  /// There must be an active lane. `in_line` asks for a copy of the body a lane, where there is no mask.
  llvm::Value* each_lane(llvm::Value* mask, llvm::ArrayRef<Operand> operands, llvm::Type* result, bool in_line,
                         llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*>)> body);

 private:
  llvm::Value* pick_register(llvm::ArrayRef<llvm::Value*> registers, llvm::Value* from);
  llvm::Value* part(llvm::Value* narrow, unsigned index);
  llvm::Value* lane_of(llvm::Value* wide, llvm::Type* type, llvm::Value* lane);
  llvm::Value* with_lane(llvm::Value* wide, llvm::Value* narrow, llvm::Value* lane);

  llvm::Function& function_;
  unsigned lanes_;
  const CpuTarget& target_;
};

}  // namespace weft::compiler
