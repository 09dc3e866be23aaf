// Finds, when a program is built, what would otherwise fail when a kernel is launched.
#pragma once

#include <string>

#include "compiler/build.h"
#include "compiler/frontend/build_log.h"

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Logs an error for each instruction, type and intrinsic that some code generator cannot compile, or that has no
/// meaning in a kernel. Call `lower_intrinsics` first.
void check_instructions(const llvm::Module& module, BuildLog& log);

/// Logs an error, at `location`, if the kernel requires something that the device lacks.
void check_device_support(const KernelInfo& kernel, const Language& language, const std::string& location,
                          BuildLog& log);

}  // namespace weft::compiler
