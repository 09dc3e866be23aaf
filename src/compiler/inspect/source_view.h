// A kernel as its author wrote it, for the tools that talk about its lines and its variables.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "compiler/module.h"
#include "support/journal.h"

namespace weft::compiler {

/// Inlines the program's functions into the kernel, and the built-ins that read or write through a pointer, so
/// that all of its accesses are its own instructions. Other built-ins stay calls.
void flatten(llvm::Function& kernel);

/// The name of the built-in that is called, without its parameters; otherwise empty.
llvm::StringRef builtin_name(const llvm::Instruction& instruction);

SourcePlace place_of(const llvm::DILocation* location);

/// The variable in the source that an `alloca` or a global stands for, or null.
const llvm::DIVariable* variable_of(const llvm::Value& object);

/// The arguments, variables and other values that a pointer is derived from.
llvm::SmallVector<llvm::Value*, 2> roots_of(llvm::Value* pointer);

}  // namespace weft::compiler
