#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <vector>

namespace weft {

/// Allocates zeroed blocks of anonymous memory, with `get_allocation_margin(length)` mapped bytes on both sides.
///
/// Blocks of one length share chunks, each a single mapping. A new chunk's size is proportional to the number of live
/// blocks, so a few blocks reserve no extra address space and many do not exhaust vm.max_map_count. Thread-safe.
class PageAllocator {
 public:
  static constexpr uint64_t block_alignment = 64 << 10;

  /// `length` is a multiple of `block_alignment`. Returns 0 if the memory cannot be mapped.
  uint64_t allocate_block(uint64_t length);
  /// Returns the block's pages to the system.
  void free_block(uint64_t address, uint64_t length) noexcept;

  /// For a fork.
  std::mutex& get_mutex() { return mutex_; }

 private:
  struct Chunk {
    uint64_t address = 0, length = 0;  // Of the mapping, with its margins.
    size_t block_count = 0;
    std::vector<uint64_t> free_blocks;  // Its capacity is `block_count`, so that freeing cannot fail.
  };

  struct SizeClass {
    std::list<Chunk> chunks;  // Those with a free block come first.
    size_t live_block_count = 0;
  };

  bool add_chunk(SizeClass& size_class, uint64_t block_length, size_t block_count);

  std::mutex mutex_;
  std::map<uint64_t, SizeClass> size_classes_;                             // By block length.
  std::map<uint64_t, std::list<Chunk>::iterator, std::greater<>> chunks_;  // By address.
};

}  // namespace weft
