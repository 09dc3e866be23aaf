// The application's data that a command reads and writes, whichever device memory holds it.
#pragma once

#include <optional>
#include <vector>

#include "runtime/command.h"

namespace weft {

/// A region of a memory object's storage, or of an SVM or USM allocation.
struct DataAccess {
  const void* allocation;  // The Storage, or the base address of the shared allocation.
  Rows rows;               // Its address is an offset in the allocation.
  compiler::Size3 region;
  bool reads = false;
  bool writes = false;
  bool overwrites = false;  // The command replaces every byte of the region.

  std::optional<size_t> argument_index;  // Of the kernel argument that points into the region.
  uint64_t argument_offset = 0;          // The offset in the allocation that this argument points to.
};

/// A launch may access all of each argument, and all of each shared allocation that it can reach indirectly. Host
/// memory that Weft did not allocate is omitted.
std::vector<DataAccess> get_data_accesses(const Command& command, const SharedAllocations& allocations);

}  // namespace weft
