#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Leaves as little as it can to be stored for each work-item at barriers, which must each end a block.
///
/// A counter that starts differently in each work-item but steps alike becomes its start plus a uniform counter.
/// A value that is cheap to compute from ids and uniform values is computed again where it is used, which also
/// keeps its shape in sight.
void shrink_live_values(llvm::Function& item);

}  // namespace weft::compiler
