// What atomics and the primitives are on a GPU.
#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// A sub-group is `width` lanes of a warp. Where all of a work-group is known to be together, its functions wait for
/// every lane; elsewhere they take the lanes that are there. Needs the form that `Lanes` does.
void lower_sub_groups(llvm::Function& item, unsigned width);

/// Lowers the other primitives, and gives atomics and fences the GPU's scopes. Runs after `renumber_spaces`.
void lower_gpu_primitives(llvm::Function& function);

}  // namespace weft::compiler
