#pragma once

#include "compiler/transform/optimiser.h"

namespace weft::compiler {

bool has_vectors(const llvm::Function& item);

/// Breaks the kernel's own vectors into scalars, and its block copies into loads and stores, so that each
/// component can be widened across work-items.
void scalarise(llvm::Function& item, Optimiser& optimiser);

/// Turns each `memset` of a private variable into stores of whole elements. `scalarise` leaves those, so that they can
/// be trimmed first, and so that their loops are not unrolled.
void expand_private_fills(llvm::Function& item);

}  // namespace weft::compiler
