#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// What the time of one work-item may depend on, beyond a small factor.
struct LoopBounds {
  bool depends_on_launch = false;  // Sizes, ids or by-value arguments decide how long a loop runs, or whether it does.
  bool depends_on_memory = false;  // Values that the work-item loads do.
};

/// Needs a reducible function with one exit.
LoopBounds analyse_loop_bounds(llvm::Function& item);

}  // namespace weft::compiler
