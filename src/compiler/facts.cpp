#include "compiler/facts.h"

#include <algorithm>
#include <cstring>

namespace weft::compiler {
namespace {

template <class Words>
auto bytes_at(Words& words, size_t offset) {
  if constexpr (std::is_const_v<std::remove_pointer_t<decltype(words.data())>>) {
    return std::as_bytes(std::span(words)).data() + offset;
  } else {
    return std::as_writable_bytes(std::span(words)).data() + offset;
  }
}

}  // namespace

bool Traits::implies(const Traits& other) const {
  Traits both = other;
  both.intersect(*this);
  return both == other;
}

void Traits::intersect(const Traits& other) {
  small_range &= other.small_range;
  small_buffers &= other.small_buffers;
  small_integers &= other.small_integers;
  aligned_buffers &= other.aligned_buffers;
  uniform_groups &= other.uniform_groups;
  sub_group_row_width = other.sub_group_row_width;
  most_items = std::max(most_items, other.most_items);
  for (unsigned d = 0; d < 3; ++d) multiple[d] = std::min(multiple[d], other.multiple[d]);
  odd_edges |= other.odd_edges;
  overlapping |= other.overlapping;
}

void Facts::learn(std::span<const uint64_t> record, size_t offset, size_t size) {
  std::memset(bytes_at(mask_, offset), 0xff, size);
  std::memcpy(bytes_at(values_, offset), bytes_at(record, offset), size);
}

void Facts::forget(size_t offset, size_t size) {
  std::memset(bytes_at(mask_, offset), 0, size);
  std::memset(bytes_at(values_, offset), 0, size);
}

const std::byte* Facts::known(size_t offset, size_t size) const {
  if (offset > mask_.size() * 8 || size > mask_.size() * 8 - offset) return nullptr;
  const std::span mask(bytes_at(mask_, offset), size);
  return !std::ranges::contains(mask, std::byte{0}) ? bytes_at(values_, offset) : nullptr;
}

uint64_t Facts::known_size(size_t field_offset, unsigned dimension) const {
  const size_t word = field_offset / 8 + dimension;
  return known(word * 8, 8) ? values_[word] : 0;
}

void Facts::forget_partial_local_size() {
  if (group_size() == 0) forget(offsetof(LaunchHeader, local), sizeof(Size3));
}

void Facts::forget_groups() {
  forget(offsetof(LaunchHeader, local), sizeof(Size3));
  forget(offsetof(LaunchHeader, groups), sizeof(Size3));
}

bool Facts::may_be_grid_share() const {
  constexpr size_t field = offsetof(LaunchHeader, is_grid_share);
  return known(field, 8) == nullptr || known_size(field, 0) != 0;
}

bool Facts::hold_for(std::span<const uint64_t> record, const Traits& launch) const {
  uint64_t difference = 0;
  for (size_t i = 0; i < mask_.size(); ++i) difference |= (record[i] & mask_[i]) ^ values_[i];
  return difference == 0 && launch.implies(traits);
}

void Facts::intersect(std::span<const uint64_t> record, const Traits& launch) {
  constexpr uint64_t low_word = 0xffffffff;
  for (size_t i = 0; i < mask_.size(); ++i) {
    const uint64_t difference = (record[i] & mask_[i]) ^ values_[i];
    if (difference & low_word) mask_[i] &= ~low_word;
    if (difference & ~low_word) mask_[i] &= low_word;
    values_[i] &= mask_[i];
  }
  traits.intersect(launch);
}

void Facts::intersect(const Facts& other) {
  for (size_t i = 0; i < mask_.size(); ++i) values_[i] &= mask_[i] &= other.mask_[i];
  intersect(other.values_, other.traits);
}

bool Facts::knows_all_of(const Facts& other) const {
  return std::ranges::equal(mask_, other.mask_, [](uint64_t ours, uint64_t theirs) { return (theirs & ~ours) == 0; });
}

}  // namespace weft::compiler
