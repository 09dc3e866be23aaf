#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include "compiler/launch_range.h"

namespace weft {

/// The bytes that a kernel may reach through one argument.
struct Extent {
  /// For a pointer into memory that Weft did not allocate.
  static constexpr uint64_t unknown = std::numeric_limits<uint64_t>::max();

  uint64_t address = 0;
  uint64_t size = 0;  // 0 for a null pointer, and for an argument that is not in global or constant memory.
};

/// Answers a kernel's `__weft_host_call`. Called from several threads at once.
using HostCall = std::function<int64_t(uint32_t what, void* request)>;

/// A launch whose memory objects have become addresses on the device that will run it.
struct BoundLaunch {
  compiler::NDRange range;
  std::span<const std::byte> block;  // The argument block, with its padding zeroed.
  std::span<const Extent> extents;   // One for each argument.
  uint64_t dynamic_local_bytes = 0;
  uint64_t program_globals = 0;
  uint64_t printf_buffer = 0;
  const HostCall* host_call = nullptr;
  std::optional<compiler::Box> share;  // As in Launch.

  compiler::Box box() const { return range.box(share); }
};

}  // namespace weft
