#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "abi/opencl.h"
#include "runtime/host.h"
#include "runtime/host_bytes.h"
#include "runtime/kept_blocks.h"
#include "runtime/memory.h"
#include "runtime/page_allocator.h"
#include "support/error.h"

namespace weft {
namespace {

/// Small blocks come from the C library. Large ones are mapped on huge pages, and each starts at another offset, so
/// that the streams of one kernel fall in different cache sets. Freed large blocks are kept for the same owner, since
/// faulting pages in costs more than most kernels that use them.
class HostMemory final : public Memory {
 public:
  static HostMemory& only() {
    static auto* const memory = new HostMemory;
    return *memory;
  }

  void lock_mutexes() {
    kept_.mutex().lock();
    pages_.get_mutex().lock();
  }
  void unlock_mutexes() {
    pages_.get_mutex().unlock();
    kept_.mutex().unlock();
  }

  std::string name() const override { return "host"; }

  uint64_t allocate(uint64_t size, const void* owner) override {
    if (size < large) {
      const uint64_t alignment = get_small_alignment(size), offset = get_small_offset(size);
      const uint64_t length = round_up(offset + size + get_allocation_margin(size), alignment);
      void* block = std::aligned_alloc(alignment, length);
      require(block != nullptr, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for ", size, " bytes");
      return as_address(std::memset(block, 0, length)) + offset;
    }
    const uint64_t length = mapped_length(size);
    uint64_t base = kept_.take(length, owner);
    if (base == 0) base = pages_.allocate_block(length);
    if (base == 0) {
      kept_.release_all();
      base = pages_.allocate_block(length);
    }
    require(base != 0, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for ", size, " bytes");
    return base + next_stagger_++ % staggers * stagger_step;
  }

  void free(uint64_t address, uint64_t size, const void* owner) noexcept override {
    if (size < large) return std::free(as_pointer(address - get_small_offset(size)));
    kept_.keep({address / base_alignment * base_alignment, mapped_length(size), owner});
  }

  void forget(const void* owner) noexcept override { kept_.release_those_of(owner); }

  void write(uint64_t address, const void* from, uint64_t size) override {
    copy_bytes(as_pointer(address), from, size);
  }
  void read(uint64_t address, void* to, uint64_t size) override { copy_bytes(to, as_pointer(address), size); }

 private:
  /// With its margins, a small block stays below the 128 KiB from which malloc makes a mapping for each block.
  static constexpr uint64_t largest_table = 1024, large = 96 << 10;
  static constexpr uint64_t staggers = 15, stagger_step = 4096 + 256, base_alignment = PageAllocator::block_alignment;
  static constexpr size_t most_kept = 64;
  static_assert(staggers * stagger_step < base_alignment);

  /// One of eight lengths to each doubling, so that buffers of nearly the same size can use each other's blocks.
  static uint64_t mapped_length(uint64_t size) {
    const uint64_t needed = size + (staggers - 1) * stagger_step + allocation_slack;
    return round_up(needed, std::max(base_alignment, std::bit_floor(needed) / 8));
  }

  /// A kernel reads a look-up table quickest if that crosses no page boundary.
  static uint64_t get_small_alignment(uint64_t size) {
    return std::clamp<uint64_t>(std::bit_ceil(size), allocation_alignment, largest_table);
  }

  /// The offset of the data in a small block.
  static uint64_t get_small_offset(uint64_t size) {
    return round_up(get_allocation_margin(size), get_small_alignment(size));
  }

  PageAllocator pages_;
  std::atomic<unsigned> next_stagger_{0};
  KeptBlocks kept_{most_kept, std::min(memory_limit() / 16, uint64_t{1} << 30),
                   [this](const KeptBlocks::Block& block) { pages_.free_block(block.address, block.length); }};
};

[[gnu::constructor]] void hold_kept_blocks_across_forks() {
  const auto unlock = [] { HostMemory::only().unlock_mutexes(); };
  pthread_atfork([] { HostMemory::only().lock_mutexes(); }, unlock, unlock);
}

}  // namespace

Memory& host_memory() { return HostMemory::only(); }

}  // namespace weft
