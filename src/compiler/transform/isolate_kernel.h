#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "compiler/module.h"

namespace weft::compiler {

/// Reads the kernel, and only what it reaches, from the portable module, and links in the built-ins that it calls.
std::unique_ptr<llvm::Module> isolate_kernel(const Module& module, const KernelInfo& kernel,
                                             llvm::LLVMContext& context);

/// Makes an item function that calls the kernel with arguments from the launch's record.
/// A `local` argument is `Param::local` plus its offset: dynamic local memory comes first.
llvm::Function* wrap_kernel(llvm::Module& module, const KernelInfo& kernel, llvm::Type* index);

/// Where an argument's slot is in the launch's record.
uint64_t record_offset_of(const ArgInfo& argument);

/// Erases the functions and variables that `root` does not reach.
void keep_only(llvm::Function& root);

}  // namespace weft::compiler
