#pragma once

#include <llvm/IR/Module.h>

namespace weft::compiler {

/// Changes OpenCL's numbers for address spaces into PTX's. Global and local memory keep theirs; private, constant and
/// generic pointers all become PTX's generic ones, and constant variables go to global memory.
void renumber_spaces(llvm::Module& module);

}  // namespace weft::compiler
