#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "runtime/range_set.h"

namespace weft {

namespace compiler {
struct Footprint;
}

class SharedAllocations;
struct Command;
struct DataAccess;
struct Launch;

/// The bytes of one context that failed commands should have written. A command that reads them fails too. They become
/// valid when a command overwrites them, or when the launches that failed on them have been repeated in order.
/// Thread-safe. While nothing is invalid, a command costs one atomic load.
class InvalidData {
 public:
  explicit InvalidData(const SharedAllocations& allocations) : allocations_(allocations) {}

  /// Whether the command may read or write invalid bytes. Otherwise it needs no `validate_command`.
  bool is_accessed_by(const Command& command) { return !is_empty() && has_overlap(command); }

  /// Called before the command runs. Throws weft::Error if it reads invalid bytes, and makes those valid that it
  /// overwrites. May analyse a kernel, which takes milliseconds.
  void validate_command(const Command& command) {
    if (!is_empty()) update_ranges(command);
  }

  /// The command has failed, or a failure has terminated it.
  void invalidate_outputs(const Command& command) noexcept;

  /// `allocation`, as in DataAccess, is about to be freed.
  void erase_allocation(const void* allocation) noexcept;

 private:
  struct FailedWrite {
    std::string launch_key;  // Equal for repetitions of one launch. Empty if only overwriting makes the bytes valid.
    RangeSet ranges;
  };

  bool is_empty() const { return is_empty_.load(std::memory_order_acquire); }
  bool has_overlap(const Command& command);
  void update_ranges(const Command& command);
  void add_ranges(const Command& command);
  std::shared_ptr<const compiler::Footprint> get_footprint(const Launch& launch);

  // These need `mutex_`.
  std::span<FailedWrite> get_failed_writes(const void* allocation);
  bool overlaps_other_write(std::span<const DataAccess> accesses, const std::string& launch_key);
  void erase_empty_entries(const void* allocation) noexcept;

  const SharedAllocations& allocations_;
  std::atomic<bool> is_empty_{true};
  std::mutex mutex_;
  std::map<const void*, std::vector<FailedWrite>> failed_writes_;  // By allocation, the oldest first.
  std::map<std::string, std::shared_ptr<const compiler::Footprint>> footprints_;
  bool is_all_invalid_ = false;  // There was no memory to record a failure.
};

}  // namespace weft
