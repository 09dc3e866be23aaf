#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/device.h"

namespace weft {

/// A block of SVM or USM.
struct SharedAllocation {
  uint64_t address = 0;
  uint64_t size = 0;
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;  // Unknown for SVM.
  cl_mem_alloc_flags_intel flags = 0;
  cl_device_id device = nullptr;
};

/// A context's SVM and USM. What the application leaves is freed with it. Thread-safe.
class SharedAllocations {
 public:
  SharedAllocations(Memory& memory, const void* owner) : memory_(memory), owner_(owner) {}
  ~SharedAllocations() { clear(); }

  /// Takes all but the address from `description`.
  void* allocate(SharedAllocation description, uint64_t alignment);

  /// False unless an allocation starts there.
  bool free(const void* pointer);
  void clear();

  /// The allocation that holds this byte.
  std::optional<SharedAllocation> find(const void* pointer) const;

  /// The base addresses of all allocations of this type.
  std::vector<uint64_t> get_addresses(cl_unified_shared_memory_type_intel type) const;

  /// Whether an allocation has ever been made.
  bool has_been_used() const { return has_been_used_.load(std::memory_order_relaxed); }

 private:
  struct Entry {
    SharedAllocation allocation;
    uint64_t block, block_size;
  };

  Memory& memory_;
  const void* const owner_;
  std::atomic<bool> has_been_used_{false};
  mutable std::mutex mutex_;
  std::map<uint64_t, Entry, std::greater<>> by_address_;
};

}  // namespace weft
