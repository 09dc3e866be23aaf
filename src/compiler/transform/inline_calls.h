#pragma once

#include "compiler/facts.h"
#include "compiler/transform/optimiser.h"

namespace weft::compiler {

/// Turns loads from the launch's record into constants where the facts know them, and marks the others invariant.
void fold_facts(llvm::Function& item, const Facts& facts);

/// Inlines everything into the item function but the library's slow paths.
///
/// It goes from the top down and folds facts between levels, so that code which is switched on an image's format
/// or a sampler is never copied for the other cases. With `optimise`, it promotes variables as it goes.
void inline_calls(llvm::Function& item, const Facts& facts, bool has_fma, bool is_gpu, bool optimise,
                  Optimiser& optimiser);

/// Inlines all that is left to inline, and erases what the function no longer needs.
void inline_everything(llvm::Function& function);

}  // namespace weft::compiler
