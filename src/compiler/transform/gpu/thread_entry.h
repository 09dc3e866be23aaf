#pragma once

#include "compiler/gpu_variant.h"
#include "compiler/transform/gpu/jam.h"

namespace weft::compiler {

/// What one thread runs.
struct ThreadCode {
  ThreadTile tile;
  llvm::Function* whole = nullptr;  // All of a tile.
  llvm::Function* guard = nullptr;  // If set, whether `whole` is right for a tile.
  llvm::Function* item = nullptr;   // One work-item, for the other tiles and those that the range cuts short.
  uint64_t group_bytes = 0;         // The local memory of one work-group.
};

/// Makes the PTX entry: it finds its thread's place from the block's, and calls the code for it.
llvm::Function* build_thread_entry(const ThreadCode& code, const GpuVariant& variant, uint32_t block_size);

}  // namespace weft::compiler
