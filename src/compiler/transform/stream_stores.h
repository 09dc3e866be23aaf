#pragma once

#include <llvm/IR/Function.h>

#include "compiler/facts.h"
#include "compiler/module.h"

namespace weft::compiler {

/// The stores to buffers that the kernel only writes.
llvm::SmallVector<llvm::Instruction*> find_streamable_stores(llvm::Function& item, const KernelInfo& kernel,
                                                             const Facts& facts);

}  // namespace weft::compiler
