#pragma once

#include <llvm/IR/Function.h>

#include <optional>

#include "compiler/facts.h"
#include "compiler/module.h"

namespace weft::compiler {

/// Gives each access an alias scope for the objects that it may reach: buffers that the launch's facts say are
/// disjoint, local variables and arguments, and constants.
///
/// Scopes rather than `noalias`, because a barrier must still count as touching all of them. An access through a
/// pointer that was loaded from memory gets none.
void annotate_objects(llvm::Function& item, const KernelInfo& kernel, const Facts& facts);

/// Whether the kernel may reach global memory other than through its arguments and its own variables.
bool follows_pointers(llvm::Function& item, const KernelInfo& kernel);

/// The argument that all accesses through the pointer go to, if there is one.
std::optional<size_t> argument_behind(const llvm::Value* pointer, const KernelInfo& kernel);

/// The address operand of a load, a store or an atomic operation; otherwise null.
llvm::Value* accessed_pointer(llvm::Instruction& instruction);

}  // namespace weft::compiler
