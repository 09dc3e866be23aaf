#pragma once

#include <vector>

#include "compiler/frontend/build_log.h"
#include "compiler/module.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace weft::compiler {

/// 0 if the kernel requires none.
uint32_t get_required_sub_group_size(const llvm::Function& kernel);

/// Describes the kernels of a linked module that has no recursion, from their `kernel_arg_*` metadata and from what
/// they reach. A kernel without that metadata has values and addresses as its arguments.
std::vector<KernelInfo> describe_kernels(llvm::Module& module, BuildLog& log);

}  // namespace weft::compiler
