// Which object each pointer of a flattened kernel points into, and where.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/checked_kernel.h"

namespace weft::compiler {

/// An access is checked against the object that its pointer came from, so a stray one is found even where it lands
/// in another object. No address is taken, which leaves the layout of variables to the passes.
class Provenance {
 public:
  struct Position {
    llvm::Value* object;  // Its number, an i32.
    llvm::Value* offset;  // From the argument or the variable, an i64.
  };
  using Numbers = llvm::SmallVector<uint32_t, 2>;

  /// Lists the null object and the arguments in `objects`, and later each variable as it is met.
  Provenance(llvm::Function& function, const KernelInfo& kernel, uint64_t globals_bytes,
             std::vector<CheckedObject>& objects);

  /// Empty where the pointer may have been loaded from memory or made from an integer.
  Numbers objects_of(llvm::Value* pointer);

  /// Adds the code that works it out, for a pointer that has objects.
  Position position_of(llvm::Value* pointer);

 private:
  std::optional<uint32_t> number_of(llvm::Value* root);
  uint32_t add(const llvm::Value* key, CheckedObject object);
  Position derive(llvm::Value* pointer);

  llvm::Function& function_;
  uint64_t globals_bytes_;
  std::vector<CheckedObject>& objects_;
  llvm::DenseMap<const llvm::Value*, uint32_t> numbers_;
  llvm::DenseMap<const llvm::Value*, Position> positions_;
};

}  // namespace weft::compiler
