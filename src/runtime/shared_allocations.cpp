#include "runtime/shared_allocations.h"

namespace weft {

void* SharedAllocations::allocate(SharedAllocation description, uint64_t alignment) {
  alignment = std::max(alignment, allocation_alignment);
  const uint64_t block_size = description.size + alignment - allocation_alignment;
  const uint64_t block = memory_.allocate(block_size, owner_);
  description.address = round_up(block, alignment);
  const std::lock_guard lock(mutex_);
  has_been_used_.store(true, std::memory_order_relaxed);
  by_address_.emplace(description.address, Entry{description, block, block_size});
  return as_pointer(description.address);
}

bool SharedAllocations::free(const void* pointer) {
  std::unique_lock lock(mutex_);
  const auto node = by_address_.extract(as_address(pointer));
  lock.unlock();
  if (node) memory_.free(node.mapped().block, node.mapped().block_size, owner_);
  return !node.empty();
}

void SharedAllocations::clear() {
  const std::lock_guard lock(mutex_);
  for (const auto& [address, entry] : by_address_) memory_.free(entry.block, entry.block_size, owner_);
  by_address_.clear();
}

std::optional<SharedAllocation> SharedAllocations::find(const void* pointer) const {
  const std::lock_guard lock(mutex_);
  const auto below = by_address_.lower_bound(as_address(pointer));
  if (below == by_address_.end() || as_address(pointer) - below->first >= below->second.allocation.size) return {};
  return below->second.allocation;
}

std::vector<uint64_t> SharedAllocations::get_addresses(cl_unified_shared_memory_type_intel type) const {
  const std::lock_guard lock(mutex_);
  std::vector<uint64_t> addresses;
  for (const auto& [address, entry] : by_address_) {
    if (entry.allocation.type == type) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace weft
