#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace weft::compiler {

/// The resources that one task may use in a compiler process.
struct IsolationLimits {
  std::chrono::milliseconds processor_time;
  uint64_t memory_bytes;
  /// Polled while the task runs. May be null.
  std::function<bool()> is_cancelled;
};

/// Limits for a task that a launch may have to wait for, where the application can use `host_memory_bytes`.
IsolationLimits get_blocking_limits(uint64_t host_memory_bytes);

/// Limits for a task that nothing waits for.
IsolationLimits get_background_limits(uint64_t host_memory_bytes);

}  // namespace weft::compiler
