#pragma once

#include "compiler/analysis/lanes.h"
#include "compiler/analysis/typical.h"

namespace weft::compiler {

/// Narrows the region to the tiles in which bounds tests, clamps and wrap-arounds all go one way, and removes those.
/// The way is the one that they go in the typical tile.
///
/// Returns the guard: a function that says whether the region is still right for the `Param::active` lanes from the
/// given position on. Null where nothing has changed.
llvm::Function* make_interior(llvm::Function& region, const Tile& tile, const Typical& typical);

}  // namespace weft::compiler
