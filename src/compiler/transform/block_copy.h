#pragma once

#include "compiler/analysis/typical.h"
#include "compiler/launch_range.h"

namespace weft::compiler {

struct BlockCopy {
  /// Does all of a group's stores to local memory and returns true; or, as at an image's edge, none.
  llvm::Function* copy;
  /// The region without those stores.
  llvm::Function* rest;
};

/// Turns a region in which work-items fill local memory together into copies of whole vectors. CPU only.
///
/// How kernels share out a tile and its halo among work-items seldom suits lanes. But such a region neither reads
/// local memory nor writes global memory, so its stores may happen in any order, before all else that it does.
/// Gives nothing for other regions, and where few elements are neighbours in both memories.
std::optional<BlockCopy> make_block_copy(llvm::Function& region, const Size3& local_size, const Typical& typical,
                                         unsigned vector_bytes);

}  // namespace weft::compiler
