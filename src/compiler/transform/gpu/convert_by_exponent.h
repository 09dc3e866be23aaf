#pragma once

#include <llvm/IR/Function.h>

#include "compiler/transform/optimiser.h"

namespace weft::compiler {

/// Converts small unsigned integers to `float` by setting an exponent, which is exact and spares the slow unit.
void convert_by_exponent(llvm::Function& entry, Optimiser& optimiser);

}  // namespace weft::compiler
