#pragma once

#include "compiler/facts.h"
#include "compiler/module.h"
#include "compiler/transform/optimiser.h"

namespace weft::compiler {

struct Effort {
  bool generous = false, spare_ordinary = false;  // For `unroll_whole_loops`.
  unsigned scale = 1;                             // Likewise.
  bool thorough = false;                          // Also runs the slower passes.
};

/// Optimises the code of one work-item under the facts, as every device wants it.
void simplify_item(llvm::Function& item, const KernelInfo& kernel, const Facts& facts, const Effort& effort,
                   Optimiser& optimiser);

}  // namespace weft::compiler
