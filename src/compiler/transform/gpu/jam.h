#pragma once

#include "compiler/analysis/item.h"

namespace weft::compiler {

/// The work-items that one thread runs: `rows` neighbouring runs of `lanes`.
struct ThreadTile {
  unsigned lanes = 1, rows = 1;
  Param lane_axis = Param::x, row_axis = Param::y;
  uint64_t lane_step = 1;   // Where this is 1, the first lane's position is a multiple of `lanes`.
  uint64_t local_step = 0;  // Bytes from one lane's local memory to the next one's.

  unsigned size() const { return lanes * rows; }
};

/// Makes an item function that runs the tile whose first work-item is at the given position.
///
/// The work-items go in step, instruction by instruction, so that they share what is the same for them, barriers
/// included, and their loads overlap. Where they may disagree about a branch, each in turn runs from there to the
/// place where all meet again. Returns null if a barrier lies in such a stretch. Needs the form that `Lanes` does.
llvm::Function* jam(llvm::Function& item, const ThreadTile& tile);

}  // namespace weft::compiler
