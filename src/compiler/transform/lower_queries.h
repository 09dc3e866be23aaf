#pragma once

#include <llvm/IR/Function.h>

#include "compiler/facts.h"

namespace weft::compiler {

/// Whether the item function asks for anything that depends on the local size.
bool asks_about_groups(llvm::Function& item);

/// Answers the work-item functions from the item function's parameters and the launch's record.
/// If `flat`, positions are global ids less the offset, and local and group ids are derived from them.
void lower_queries(llvm::Function& item, const Facts& facts, bool flat, unsigned sub_group_size);

}  // namespace weft::compiler
