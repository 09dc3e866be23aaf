// Copies and fills that the card carries out, in a stream. All need a `Card::Current`.
#pragma once

#include "devices/cuda/driver.h"
#include "runtime/host_bytes.h"

namespace weft::cuda {

void start_copy(StreamHandle stream, const Rows& to, const Rows& from, const compiler::Size3& region);

/// The pattern's size is a power of two, which divides the address and the length of a row.
void start_fill(StreamHandle stream, const Rows& to, std::span<const std::byte> pattern, const compiler::Size3& region);

/// Whether the region's bytes follow one another.
bool is_contiguous(const Rows& rows, const compiler::Size3& region);

}  // namespace weft::cuda
