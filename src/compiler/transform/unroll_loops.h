#pragma once

#include "compiler/analysis/lanes.h"
#include "compiler/transform/optimiser.h"

namespace weft::compiler {

/// Unrolls, whole, loops of a known length: short ones, those that ask for it, and those that index a private
/// array, which can then live in registers. `generous` raises the limits and takes loops with barriers too;
/// with `spare_ordinary`, not for loops that merely gain a little speed.
/// `scale` allows that many times as many iterations, and as much code for the sake of a private array.
/// Returns whether it unrolled any; inner loops may then have become known.
bool unroll_whole_loops(llvm::Function& item, bool generous, Optimiser& optimiser, bool spare_ordinary = false,
                        unsigned scale = 1);

/// Unrolls inner loops in which each lane walks along its own row of memory, so that its loads form records.
bool unroll_row_walks(llvm::Function& item, const Tile& tile, Optimiser& optimiser);

/// Unrolls small inner loops `count` times, so that a GPU has several iterations' loads in flight, and can merge them.
bool unroll_inner_loops(llvm::Function& item, unsigned count, Optimiser& optimiser);

}  // namespace weft::compiler
