#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>

#include <vector>

namespace weft::compiler {

/// Makes a plain variant's entry look to a debugger like the kernel, as the current work-item sees it.
///
/// Variables move to scratch and local memory, and the kernel is cut at its barriers. So the entry's frame keeps a
/// pointer to each variable, which a work-item renews wherever it starts or resumes.
class DebugFrame {
 public:
  /// Before variables are laid out. Leaves a call wherever a pointer is to be renewed.
  void mark(llvm::Function& item);

  /// Once all is inlined. Also saves the program's text as KERNEL.cl, for the debugger to list.
  void finish(llvm::Function& entry, const std::string& kernel);

 private:
  struct Variable {
    llvm::Value* address;
    llvm::DILocalVariable* description;
    llvm::DebugLoc location;
  };

  llvm::DISubprogram* kernel_ = nullptr;
  std::vector<Variable> variables_;
};

}  // namespace weft::compiler
