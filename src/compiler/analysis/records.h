// Loads or stores of one work-item that lie side by side, like the components of a float4 or a struct's fields.
#pragma once

#include <llvm/IR/Instructions.h>

#include <vector>

#include "compiler/analysis/lanes.h"

namespace weft::compiler {

/// Accesses of one size that can run as one.
struct Record {
  /// In order of address. A record of loads may have gaps, which are null; the ends never are.
  llvm::SmallVector<llvm::Instruction*, 4> fields;
  /// Where they all run: the first load, or the last store.
  llvm::Instruction* place = nullptr;
};

/// The records of up to 16 bytes among the block's accesses that are neither uniform nor contiguous across lanes.
std::vector<Record> find_records(llvm::BasicBlock& block, const Lanes& lanes);

/// The size of an integer, floating-point or pointer type that fills a vector's element; otherwise 0.
unsigned element_size(const llvm::Type* type);

}  // namespace weft::compiler
