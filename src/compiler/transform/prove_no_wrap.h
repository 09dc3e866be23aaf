#pragma once

#include <llvm/IR/Function.h>

#include "compiler/facts.h"
#include "compiler/module.h"

namespace weft::compiler {

/// Sets `nsw` on 32- and 64-bit arithmetic where signed overflow is impossible or cannot be observed. Loop counts,
/// lane shapes and address arithmetic rely on that flag, which `remove_undefined` has dropped.
///
/// There are two proofs. Forwards, the operands' ranges exclude an overflow; they come from the facts, the work-item
/// ids and the dominating branches. Backwards, the result is used only as an index into an object of under 2 GiB, and
/// every result that has wrapped would be outside such an object.
void prove_no_wrap(llvm::Function& item, const KernelInfo& kernel, const Facts& facts);

}  // namespace weft::compiler
