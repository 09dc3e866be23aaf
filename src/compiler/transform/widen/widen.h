#pragma once

#include "compiler/analysis/lanes.h"
#include "compiler/target/cpu_target.h"

namespace weft::compiler {

/// Makes a function that runs a region for a whole tile, given the position of the tile's first work-item.
/// If `masked`, only the first `Param::active` lanes run.
///
/// Work-items may run in any interleaving between barriers, so they may run in step. A branch that they agree on
/// stays a branch; any other becomes a mask, under which a lane never faults, traps or stores.
/// The region needs the form that `Lanes` does.
llvm::Function* widen(llvm::Function& region, const Tile& tile, bool masked, const CpuTarget& target);

/// Roughly how many machine instructions `widen` would make of the region.
uint64_t widened_size(llvm::Function& region, const Tile& tile, const CpuTarget& target);

}  // namespace weft::compiler
