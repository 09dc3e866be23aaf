#pragma once

#include "compiler/transform/optimiser.h"

namespace weft::compiler {

/// Runs LLVM's vectorisers on code that runs one work-item at a time.
///
/// A loop stays scalar if vectorising it would assume that indices of different widths do not wrap, as with
/// `a[start + i % 4]`: LLVM's guard then tests only the widest.
void vectorise_alone(llvm::Function& entry, Optimiser& optimiser);

}  // namespace weft::compiler
