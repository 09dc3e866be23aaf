#pragma once

#include "compiler/analysis/item.h"

namespace weft::compiler {

/// Makes a function that gives the position along `axis` from which work-items do nothing in the region, as under
/// `if (id < n)`; or returns null. It is at least 1, since some work-item must update the group's state.
llvm::Function* make_active_bound(llvm::Function& region, Param axis);

}  // namespace weft::compiler
