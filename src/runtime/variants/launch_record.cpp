#include "runtime/variants/launch_record.h"

#include <algorithm>
#include <cstring>

#include "abi/image.h"
#include "compiler/sub_group_size.h"

namespace weft {

using compiler::ArgInfo;
using compiler::ArgKind;
using compiler::Facts;
using compiler::LaunchHeader;
using compiler::Size3;

namespace {

int64_t call_host(const HostCall* function, uint32_t what, void* request) { return (*function)(what, request); }

bool overlap(const Extent& a, const Extent& b) {
  if (a.size == Extent::unknown || b.size == Extent::unknown) return true;
  return a.address < b.address + b.size && b.address < a.address + a.size;
}

uint64_t overlapping_arguments(std::span<const Extent> extents, const compiler::KernelInfo& kernel) {
  uint64_t bits = 0;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i].size == 0 || !kernel.args[i].may_write) continue;
    for (size_t j = 0; j < extents.size(); ++j) {
      if (j == i || extents[j].size == 0 || !overlap(extents[i], extents[j])) continue;
      bits |= compiler::Traits::bit_of(i) | compiler::Traits::bit_of(j);
    }
  }
  return bits;
}

bool has_small_int_arguments(const std::byte* block, const compiler::KernelInfo& kernel) {
  return std::ranges::all_of(kernel.args, [&](const ArgInfo& argument) {
    if (!compiler::is_int_argument(argument)) return true;
    int32_t value = 0;
    std::memcpy(&value, block + argument.offset, sizeof value);
    return value > -compiler::small_integer_limit && value < compiler::small_integer_limit;
  });
}

/// A floating-point argument gains little from being a constant, and is the likeliest to change.
bool is_real(const ArgInfo& argument) {
  return std::ranges::any_of(std::array{"float", "double", "half"},
                             [&](const char* name) { return argument.type_name.starts_with(name); });
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing the storage would double a small launch's cost.
LaunchRecord::LaunchRecord(const BoundLaunch& launch, const compiler::KernelInfo& kernel)
    : kernel_(kernel), word_count_((sizeof(LaunchHeader) + kernel.block_size) / 8) {
  if (word_count_ * 8 > sizeof small_) {
    large_ = std::make_unique<LaunchHeader[]>(word_count_ * 8 / sizeof(LaunchHeader) + 1);
  }
  header_ = large_ ? large_.get() : small_.data();
  const compiler::NDRange& range = launch.range;
  *header_ = {.offset = range.offset,
              .global = range.global,
              .local = range.local,
              .groups = range.global,
              .dimensions = range.dimensions,
              .program_globals = launch.program_globals,
              .printf_buffer = launch.printf_buffer,
              .dynamic_local_bytes = launch.dynamic_local_bytes,
              .lasting_block = reinterpret_cast<uint64_t>(launch.block.data()),
              .host_function = reinterpret_cast<uint64_t>(&call_host),
              .host_context = reinterpret_cast<uint64_t>(launch.host_call)};
  auto* block = reinterpret_cast<std::byte*>(header_ + 1);
  std::fill(std::ranges::copy(launch.block, block).out, block + kernel.block_size, std::byte{0});

  traits_.small_range = traits_.uniform_groups = true;
  traits_.small_integers = has_small_int_arguments(block, kernel);
  if (kernel.uses_sub_groups) traits_.sub_group_row_width = compiler::get_sub_group_row_width(kernel, range.local[0]);
  traits_.most_items = *std::ranges::lower_bound(compiler::item_limits, range.work_items());
  for (unsigned d = 0; d < range.dimensions; ++d) {
    const uint64_t size = range.global[d];
    header_->groups[d] = range.groups(d);
    traits_.uniform_groups &= header_->groups[d] * range.local[d] == size;
    traits_.small_range &= size < compiler::small_limit && range.offset[d] < compiler::small_limit - size;
    traits_.small_integers &= traits_.small_range && range.offset[d] + size < compiler::small_integer_limit;
    traits_.multiple[d] = std::min<uint64_t>(size & -size, 64);
    if (!launch.share) continue;
    const uint64_t edges = launch.share->begin[d] | (launch.share->end[d] != size ? launch.share->end[d] : 0);
    if (edges % compiler::share_multiple != 0) traits_.odd_edges |= 1U << d;
    if (edges % compiler::least_share_multiples[d] != 0) traits_.odd_edges |= compiler::Traits::odder_edge;
  }
  traits_.small_buffers =
      std::ranges::all_of(launch.extents, [](const Extent& e) { return e.size < compiler::small_limit; });
  traits_.aligned_buffers = std::ranges::all_of(launch.extents, [](const Extent& e) { return e.address % 16 == 0; });
  traits_.overlapping = overlapping_arguments(launch.extents, kernel);
}

void LaunchRecord::learn_basics(Facts& facts) const {
  const auto learn = [&](size_t offset, size_t size) { facts.learn(words(), offset, size); };
  learn(offsetof(LaunchHeader, local), sizeof(Size3));
  learn(offsetof(LaunchHeader, dimensions), 8);
  learn(offsetof(LaunchHeader, is_grid_share), 8);
  for (size_t d = 0; d < 3; ++d) {
    if (header_->offset[d] == 0) learn(offsetof(LaunchHeader, offset) + 8 * d, 8);
    if (d < header_->dimensions) continue;
    learn(offsetof(LaunchHeader, global) + 8 * d, 8);
    learn(offsetof(LaunchHeader, groups) + 8 * d, 8);
  }
  for (const ArgInfo& argument : kernel_.args) {
    const size_t slot = sizeof(LaunchHeader) + argument.offset;
    if (argument.kind == ArgKind::sampler) learn(slot, argument.size);
    if (argument.kind == ArgKind::image) learn(slot + offsetof(WeftImage, order), 2 * sizeof(unsigned));
  }
}

Facts LaunchRecord::basic_facts() const {
  Facts facts(kernel_.block_size);
  facts.traits = traits_;
  learn_basics(facts);
  return facts;
}

Facts LaunchRecord::all_facts() const {
  Facts facts = basic_facts();
  facts.learn(words(), 0, offsetof(LaunchHeader, dimensions));
  for (const ArgInfo& argument : kernel_.args) {
    const size_t slot = sizeof(LaunchHeader) + argument.offset;
    if (argument.kind == ArgKind::image) facts.learn(words(), slot + 8, sizeof(WeftImage) - 8);
    if (argument.kind == ArgKind::local || (argument.kind == ArgKind::value && !is_real(argument))) {
      facts.learn(words(), slot, argument.size);
    }
  }
  return facts;
}

}  // namespace weft
