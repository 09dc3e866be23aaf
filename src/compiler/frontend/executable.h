#pragma once

#include "compiler/build.h"
#include "compiler/frontend/build_log.h"

namespace llvm {
class Module;
}

namespace weft::compiler {

/// The last step of a link. Keeps only what the kernels reach, checks that all of it can run, and fills in the
/// kernels and the size of the program-scope variables in `result`.
void make_executable(llvm::Module& module, Module& result, const Language& language, BuildLog& log);

/// Logs the errors that `make_executable` would find in the object's own instructions and kernels, if all were reached.
void check_object(llvm::Module& module, const Language& language, BuildLog& log);

/// Gives the code of an executable of format version 1 the lowering and the checks that `make_executable` now has.
void upgrade_executable(llvm::Module& module, BuildLog& log);

}  // namespace weft::compiler
