#include "runtime/page_allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "runtime/memory.h"

namespace weft {
namespace {

constexpr uint64_t huge_page_bytes = 2 << 20;
constexpr uint64_t max_chunk_bytes = uint64_t{1} << 30;
/// A new chunk has one block for this many live blocks of its length.
constexpr size_t chunk_growth_divisor = 8;

}  // namespace

bool PageAllocator::add_chunk(SizeClass& size_class, uint64_t block_length, size_t block_count) {
  const bool uses_huge_pages = block_length >= huge_page_bytes;
  const uint64_t alignment = uses_huge_pages ? huge_page_bytes : block_alignment;
  const uint64_t margin = round_up(get_allocation_margin(block_length), block_alignment);

  // The nodes are allocated first, so that a failed allocation cannot leak the mapping.
  std::list<Chunk> new_chunks{
      {.length = block_count * block_length + alignment + 2 * margin, .block_count = block_count}};
  Chunk& chunk = new_chunks.front();
  chunk.free_blocks.reserve(block_count);
  auto index_node = chunks_.extract(chunks_.emplace(0, new_chunks.begin()).first);

  void* mapped = mmap(nullptr, chunk.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return false;
  index_node.key() = chunk.address = as_address(mapped);
  const uint64_t first_block = round_up(chunk.address + margin, alignment);
  if (uses_huge_pages) madvise(as_pointer(first_block), block_count * block_length, MADV_HUGEPAGE);
  for (size_t index = block_count; index-- > 0;) chunk.free_blocks.push_back(first_block + index * block_length);
  chunks_.insert(std::move(index_node));
  size_class.chunks.splice(size_class.chunks.begin(), new_chunks);
  return true;
}

uint64_t PageAllocator::allocate_block(uint64_t length) {
  const std::lock_guard lock(mutex_);
  SizeClass& size_class = size_classes_[length];
  std::list<Chunk>& chunks = size_class.chunks;
  if (chunks.empty() || chunks.front().free_blocks.empty()) {
    const size_t block_count = std::min(size_class.live_block_count / chunk_growth_divisor, max_chunk_bytes / length);
    if ((block_count <= 1 || !add_chunk(size_class, length, block_count)) && !add_chunk(size_class, length, 1))
      return 0;
  }
  std::vector<uint64_t>& free_blocks = chunks.front().free_blocks;
  const uint64_t address = free_blocks.back();
  free_blocks.pop_back();
  if (free_blocks.empty()) chunks.splice(chunks.end(), chunks, chunks.begin());
  ++size_class.live_block_count;
  return address;
}

void PageAllocator::free_block(uint64_t address, uint64_t length) noexcept {
  // MADV_DONTNEED fails on locked pages.
  if (madvise(as_pointer(address), length, MADV_DONTNEED) != 0) std::memset(as_pointer(address), 0, length);
  const std::lock_guard lock(mutex_);
  SizeClass& size_class = size_classes_.find(length)->second;
  const auto entry = chunks_.lower_bound(address);
  const std::list<Chunk>::iterator chunk = entry->second;
  --size_class.live_block_count;
  chunk->free_blocks.push_back(address);
  if (chunk->free_blocks.size() < chunk->block_count) {
    size_class.chunks.splice(size_class.chunks.begin(), size_class.chunks, chunk);
    return;
  }
  munmap(as_pointer(chunk->address), chunk->length);
  size_class.chunks.erase(chunk);
  chunks_.erase(entry);
}

}  // namespace weft
