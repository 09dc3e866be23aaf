#pragma once

#include <llvm/ADT/DenseMap.h>

namespace llvm {
class Argument;
class CallBase;
class Use;
}  // namespace llvm

namespace weft::compiler {

/// Finds the pointer arguments that are only ever read through. A pointer that is stored, returned or turned into an
/// integer counts as written. The module has no recursion, and its scalar variables are SSA values.
class WrittenArguments {
 public:
  bool may_write(const llvm::Argument& argument);

 private:
  bool follow(const llvm::Argument& argument);
  bool call_may_write(const llvm::CallBase& call, const llvm::Use& use);

  llvm::DenseMap<const llvm::Argument*, bool> known_;
};

}  // namespace weft::compiler
