// How close together the addresses of a tile's lanes are, where they follow no exact pattern.
#pragma once

#include <optional>

#include "compiler/analysis/address.h"
#include "compiler/analysis/lanes.h"

namespace weft::compiler {

/// Every lane's address is `start` plus the sum of `varying`, less `least`, and that is from 0 to `reach` bytes.
/// `start` is the same in all lanes. It need not lie in the object, and neither need all that follows it.
struct Table {
  AddressSum start;
  llvm::SmallVector<AddressSum::Term, 4> varying;
  int64_t least = 0, reach = 0;
  bool is_whole_object = false;  // Then `reach` is its size, and no record ends after that.
};

/// Finds the table from the ranges of the indices, such as bytes and masked values, or from the size of a variable.
std::optional<Table> find_table(llvm::Value* pointer, const Lanes& lanes, const llvm::DataLayout& layout);

/// For a value that drifts one way along the lanes, as a scaled coordinate does: a guess at how far it moves from one
/// to the next. Unknown real factors count as 1. Pointers count in bytes.
std::optional<double> likely_drift(const llvm::Value* value, const Lanes& lanes);

}  // namespace weft::compiler
