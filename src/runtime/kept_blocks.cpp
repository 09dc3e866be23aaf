#include "runtime/kept_blocks.h"

#include <algorithm>

namespace weft {

KeptBlocks::KeptBlocks(size_t most_blocks, uint64_t most_bytes, Release release)
    : most_blocks_(most_blocks), most_bytes_(most_bytes), release_(std::move(release)) {
  blocks_.reserve(most_blocks + 1);  // So that keeping a block cannot fail.
}

template <class Predicate>
void KeptBlocks::release_if(Predicate chosen) {
  std::erase_if(blocks_, [&](const Block& block) {
    if (!chosen(block)) return false;
    release_(block);
    bytes_ -= block.length;
    return true;
  });
}

uint64_t KeptBlocks::take(uint64_t length, const void* owner) {
  const std::lock_guard lock(mutex_);
  const auto block = std::find_if(blocks_.rbegin(), blocks_.rend(),
                                  [&](const Block& each) { return each.length == length && each.owner == owner; });
  if (block == blocks_.rend()) return 0;
  const uint64_t address = block->address;
  bytes_ -= length;
  blocks_.erase(std::next(block).base());
  return address;
}

void KeptBlocks::keep(const Block& block) noexcept {
  if (block.length > most_bytes_) return release_(block);
  const std::lock_guard lock(mutex_);
  blocks_.push_back(block);
  bytes_ += block.length;
  size_t count = blocks_.size();
  if (count <= most_blocks_ && bytes_ <= most_bytes_) return;
  // Releasing a block may wait for a device, so many go at once.
  const size_t wanted = count > most_blocks_ ? most_blocks_ / 2 : count;
  release_if([&](const Block&) { return count-- > wanted || bytes_ > most_bytes_; });
}

void KeptBlocks::release_those_of(const void* owner) noexcept {
  const std::lock_guard lock(mutex_);
  release_if([&](const Block& block) { return block.owner == owner; });
}

void KeptBlocks::release_all() noexcept {
  const std::lock_guard lock(mutex_);
  release_if([](const Block&) { return true; });
}

}  // namespace weft
