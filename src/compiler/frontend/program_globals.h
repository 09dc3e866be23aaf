#pragma once

#include <cstdint>

#include "compiler/frontend/build_log.h"

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Moves the program-scope variables into one block, and returns its size.
///
/// Every variant of every kernel is compiled apart, and all must see the same variables, so they are addressed from
/// WEFT_PROGRAM_GLOBALS. Initial values and C++ constructors become the initialiser kernel. Constant data moves too
/// where a variable's initial value points at it or it points at a variable.
uint64_t gather_program_globals(llvm::Module& module, BuildLog& log);

}  // namespace weft::compiler
