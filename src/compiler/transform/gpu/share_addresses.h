#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Writes each address that is a constant distance from an earlier one as that one plus the distance, and gives every
/// access the alignment that its address is known to have. The accesses of a tile's work-items are then seen to be
/// the same or adjacent, however their indices were worked out.
void share_addresses(llvm::Function& function);

}  // namespace weft::compiler
