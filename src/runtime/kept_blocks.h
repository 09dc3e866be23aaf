#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace weft {

/// Freed blocks of a memory, kept for their owner's next allocation of the same length. Thread-safe.
class KeptBlocks {
 public:
  struct Block {
    uint64_t address, length;
    const void* owner;
  };
  using Release = std::function<void(const Block&)>;

  KeptBlocks(size_t most_blocks, uint64_t most_bytes, Release release);

  /// The address of the latest such block, or 0.
  uint64_t take(uint64_t length, const void* owner);
  /// Past a limit, releases the oldest blocks.
  void keep(const Block& block) noexcept;
  void release_those_of(const void* owner) noexcept;
  void release_all() noexcept;

  /// For a fork.
  std::mutex& mutex() { return mutex_; }

 private:
  /// Asks `chosen` from the oldest block on.
  template <class Predicate>
  void release_if(Predicate chosen);

  const size_t most_blocks_;
  const uint64_t most_bytes_;
  const Release release_;
  std::mutex mutex_;
  std::vector<Block> blocks_;  // Oldest first.
  uint64_t bytes_ = 0;
};

}  // namespace weft
