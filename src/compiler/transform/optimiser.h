#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>

namespace llvm {
class Function;
class TargetMachine;
class TargetTransformInfo;
}  // namespace llvm

namespace weft::compiler {

/// Runs LLVM's own passes on one function at a time.
class Optimiser {
 public:
  explicit Optimiser(llvm::TargetMachine& machine);
  ~Optimiser();

  /// `passes` is in the syntax of `opt -passes`, where `infer-spaces` resolves OpenCL's generic pointers
  /// and `combine` is one round of `instcombine`.
  void run(llvm::Function& function, llvm::StringRef passes);

  /// Gives the function the form that `Lanes` needs.
  void canonicalise(llvm::Function& function);

  llvm::TargetMachine& machine() const { return machine_; }

 private:
  struct State;
  llvm::TargetMachine& machine_;
  std::unique_ptr<State> state_;
};

}  // namespace weft::compiler
