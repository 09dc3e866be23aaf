#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Shortens each `memset` of a private array to the bytes whose filling a load may see.
///
/// Every private array starts as zeros, but most are written before they are read, or only their beginning is used.
/// The bytes past the reach of all loads are left out, and so are those that are overwritten ahead of all loads.
void trim_fills(llvm::Function& item);

}  // namespace weft::compiler
