// A pipe's memory. Read as C++ by the runtime and as OpenCL C by the built-ins.
#pragma once

/// The reading or the writing end. Positions count packets and wrap at 2^32.
struct WeftPipeEnd {
  unsigned long reserved;  // High half: the position that reservations have reached. Low half: how many are open.
  unsigned committed;      // The position up to which the other end may go.
  char padding[52];        // Keeps the ends in separate cache lines.
};

/// Stands at the start of the pipe's memory. The packets' slots follow it.
struct WeftPipe {
  struct WeftPipeEnd reading, writing;
  unsigned packet_size, max_packets;
  unsigned slot_mask;  // One less than the number of slots, which is a power of two.
  char padding[116];
};

#ifdef __cplusplus
#include <bit>
#include <cstdint>

namespace weft {

inline constexpr uint32_t max_pipe_packets = uint32_t{1} << 30;

/// The size of a pipe's memory.
constexpr uint64_t pipe_bytes(uint32_t packet_size, uint32_t max_packets) {
  return sizeof(WeftPipe) + (std::bit_ceil(uint64_t{max_packets}) * packet_size);
}

/// What a new pipe's memory starts with. `max_packets` is at most `max_pipe_packets`.
constexpr WeftPipe empty_pipe(uint32_t packet_size, uint32_t max_packets) {
  return {.packet_size = packet_size, .max_packets = max_packets, .slot_mask = std::bit_ceil(max_packets) - 1};
}

}  // namespace weft
#endif
