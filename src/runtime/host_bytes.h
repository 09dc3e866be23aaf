// Copies and fills in the host's memory. Large ones are shared among the workers and bypass the cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "compiler/launch_range.h"

namespace weft {

/// Rows of bytes at regular distances. The region that goes with it counts bytes, rows and slices.
struct Rows {
  uint64_t address = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

/// Whether two regions share a byte. In each, the rows' addresses rise.
bool rows_overlap(const Rows& first, const compiler::Size3& first_region, const Rows& second,
                  const compiler::Size3& second_region);

void copy_bytes(void* to, const void* from, uint64_t size);
void copy_rows(const Rows& to, const Rows& from, const compiler::Size3& region, unsigned threads);

/// The pattern's size is a power of two up to 128, which divides the length of a row.
void fill_rows(const Rows& to, std::span<const std::byte> pattern, const compiler::Size3& region, unsigned threads);

}  // namespace weft
