#pragma once

#include "compiler/analysis/lanes.h"

namespace weft::compiler {

/// Splits a branch on `uniform && varying`, or `||`, in two, so that the uniform half stays a branch.
/// LLVM merges such conditions, as is right for scalar code. Returns whether it split any.
bool separate_conditions(llvm::Function& region, const Tile& tile);

}  // namespace weft::compiler
