// What a GPU's code generator is told about memory accesses.
#pragma once

#include <llvm/IR/Function.h>

#include "compiler/facts.h"
#include "compiler/module.h"

namespace weft::compiler {

/// Reads images' descriptions straight from the launch's record, which is not in global memory.
void read_record_directly(llvm::Function& item);

/// Marks the loads of memory that no work-item writes, which may then use the read-only cache and move freely,
/// and says how buffers and pixels are aligned.
void describe_accesses(llvm::Function& item, const KernelInfo& kernel, const Facts& facts);

}  // namespace weft::compiler
