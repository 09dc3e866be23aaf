#pragma once

#include <memory>

#include "compiler/build.h"
#include "compiler/frontend/build_log.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace weft::compiler {

/// Lowers a SPIR-V module to the IR that Clang would write for it. Null, with errors in the log, where it cannot.
std::unique_ptr<llvm::Module> translate_spirv(const SpirV& spirv, llvm::LLVMContext& context, BuildLog& log);

/// Marks `float` division and square roots with the error that Clang allows them, unless asked for correct rounding.
void allow_inexact_division(llvm::Module& module);

}  // namespace weft::compiler
