// What a variant may assume about the launches that it runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/launch_range.h"
#include "compiler/module.h"

namespace weft::compiler {

/// A launch's record is this header and then the argument block. Compiled code reads all it needs from there.
struct alignas(128) LaunchHeader {
  Size3 offset, global, local, groups;
  uint64_t dimensions;
  uint64_t program_globals;
  uint64_t printf_buffer;
  uint64_t dynamic_local_bytes;
  uint64_t lasting_block;  // A copy of the argument block that outlives the kernels that this one enqueues.
  uint64_t host_function;  // int64_t (*)(void* context, uint32_t what, void* request)
  uint64_t host_context;
  Size3 first_block;       // On a GPU, where a range may need several grids: the blocks before this one's first.
  uint64_t is_grid_share;  // 1 where a GPU runs only some of the work-groups.
  std::array<uint64_t, 9> unused;  // No byte of a record is left undefined.

  uint64_t work_items() const { return volume(global); }
};

/// Ids and sizes below this fit an `int` even in a tile's inactive lanes.
inline constexpr uint64_t small_limit = (uint64_t{1} << 31) - (1 << 16);

/// A sum of up to eight integers of a smaller magnitude cannot overflow an `int`.
inline constexpr int32_t small_integer_limit = 1 << 28;

inline bool is_int_argument(const ArgInfo& argument) {
  return argument.kind == ArgKind::value && argument.size == sizeof(int32_t) &&
         argument.type_name == std::string_view("int");
}

inline constexpr uint64_t few_items = 1 << 14;
inline constexpr std::array<uint64_t, 10> item_limits{1, 3, 7, 15, 31, 63, 127, 255, few_items, ~uint64_t{0}};

/// The facts about a launch that are not values in its record.
struct Traits {
  bool small_range = false;      // Offset plus size is below `small_limit` in each dimension.
  bool small_buffers = false;    // So is the size of every buffer and image.
  bool small_integers = false;   // Offset plus size, and each `int` argument, are within `small_integer_limit`.
  bool aligned_buffers = false;  // Every buffer starts at a multiple of 16 bytes.
  bool uniform_groups = false;   // The local size divides the global size.
  /// `get_sub_group_row_width` of the launch, if the kernel uses sub-groups. Results depend on it, so no variant serves
  /// two values: `intersect` takes the other's.
  uint8_t sub_group_row_width = 0;
  /// One of `item_limits` that the number of work-items is within. No result relies on it, only a plan.
  uint64_t most_items = item_limits.back();
  /// A power of two that divides the global size.
  std::array<uint8_t, 3> multiple{1, 1, 1};
  /// A bit for each dimension in which the share to run may have an edge that is no multiple of `share_multiple`.
  /// `odder_edge` stands for one that is not even a multiple of `least_share_multiples`.
  uint8_t odd_edges = 0;
  static constexpr uint8_t odd_edge_in_any_dimension = 0b0111, odder_edge = 0b1000;
  /// A bit for each argument that may overlap another where one of them is written. Bit 63 stands for all later ones.
  uint64_t overlapping = ~uint64_t{0};

  static uint64_t bit_of(size_t argument) { return uint64_t{1} << (argument < 63 ? argument : 63); }
  bool implies(const Traits& other) const;
  /// Keeps what holds for `other` too.
  void intersect(const Traits& other);
  bool operator==(const Traits&) const = default;
};

class Facts {
 public:
  Traits traits;

  Facts() = default;
  /// Knows nothing about a record with an argument block of this size.
  explicit Facts(size_t block_size) : mask_((sizeof(LaunchHeader) + block_size) / 8), values_(mask_.size()) {}

  /// Takes `size` bytes at `offset` as they are in the record.
  void learn(std::span<const uint64_t> record, size_t offset, size_t size);
  void forget(size_t offset, size_t size);
  /// The record's bytes at `offset`, or null unless all `size` of them are known.
  const std::byte* known(size_t offset, size_t size) const;
  /// An element of one of the header's sizes, or 0 if it is unknown.
  uint64_t known_size(size_t field_offset, unsigned dimension) const;
  uint64_t local_size(unsigned dimension) const { return known_size(offsetof(LaunchHeader, local), dimension); }
  uint64_t global_size(unsigned dimension) const { return known_size(offsetof(LaunchHeader, global), dimension); }
  uint64_t group_size() const { return local_size(0) * local_size(1) * local_size(2); }

  /// The passes know all of the local size or none of it.
  void forget_partial_local_size();
  /// For code that does not depend on its work-groups.
  void forget_groups();

  bool may_be_grid_share() const;

  bool hold_for(std::span<const uint64_t> record, const Traits& launch) const;
  /// Keeps what holds for this launch too. A value is kept or dropped in 32-bit words.
  void intersect(std::span<const uint64_t> record, const Traits& launch);
  void intersect(const Facts& other);
  /// Whether every value that `other` knows is known here too.
  bool knows_all_of(const Facts& other) const;

  bool operator==(const Facts&) const = default;

  template <class Archive>
  friend void transfer(Archive& archive, Facts& facts) {
    Traits& t = facts.traits;
    archive(t.small_range, t.small_buffers, t.small_integers, t.aligned_buffers, t.uniform_groups,
            t.sub_group_row_width, t.most_items, t.multiple, t.odd_edges, t.overlapping, facts.mask_, facts.values_);
  }

 private:
  std::vector<uint64_t> mask_, values_;  // Unknown bytes are 0 in both.
};

}  // namespace weft::compiler
