#include "runtime/mapping_table.h"

#include <bit>
#include <ranges>

#include "abi/opencl.h"
#include "support/error.h"

namespace weft {

MappingTable::WriteKey MappingTable::get_write_key(const Mapping& mapping) {
  return {std::bit_width(mapping.range.size()), mapping.rows.address};
}

bool MappingTable::overlaps_write_mapping(const Mapping& mapping) const {
  const uint64_t begin = mapping.rows.address, end = begin + mapping.range.size();
  for (auto next = write_mappings_.begin(); next != write_mappings_.end();) {
    const int width = next->first.first;
    const auto last = write_mappings_.lower_bound({width, end});
    for (next = write_mappings_.lower_bound({width, begin - std::min(begin, uint64_t{1} << width)}); next != last;
         ++next) {
      if (rows_overlap(mapping.rows, mapping.region, next->second.rows, next->second.region)) return true;
    }
    next = write_mappings_.lower_bound({width + 1, 0});
  }
  return false;
}

void MappingTable::add_mapping(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  require(!mapping.writes || !overlaps_write_mapping(mapping), CL_INVALID_OPERATION,
          "the region overlaps one that is already mapped for writing");
  // The node is allocated first, so that a failed allocation leaves both indices unchanged.
  std::map<WriteKey, Mapping> write_mapping;
  if (mapping.writes) write_mapping.emplace(get_write_key(mapping), mapping);
  mappings_[mapping.object].emplace(mapping.pointer, mapping);
  write_mappings_.merge(write_mapping);
}

std::optional<Mapping> MappingTable::remove_mapping(const MemoryObject* object, const void* pointer, Age age) {
  const std::lock_guard lock(mutex_);
  const auto found = mappings_.find(object);
  if (found == mappings_.end()) return {};
  const auto [first, last] = found->second.equal_range(pointer);
  if (first == last) return {};
  const Mapping mapping = found->second.extract(age == Age::oldest ? first : std::prev(last)).mapped();
  if (mapping.writes) write_mappings_.erase(get_write_key(mapping));
  return mapping;
}

void MappingTable::remove_mappings(const MemoryObject* object) {
  const std::lock_guard lock(mutex_);
  const auto node = mappings_.extract(object);
  if (node.empty()) return;
  for (const Mapping& mapping : std::views::values(node.mapped())) {
    if (mapping.writes) write_mappings_.erase(get_write_key(mapping));
  }
}

size_t MappingTable::count_mappings(const MemoryObject* object) const {
  const std::lock_guard lock(mutex_);
  const auto found = mappings_.find(object);
  return found == mappings_.end() ? 0 : found->second.size();
}

std::vector<Mapping> MappingTable::get_mappings(const MemoryObject* object) const {
  const std::lock_guard lock(mutex_);
  const auto found = mappings_.find(object);
  if (found == mappings_.end()) return {};
  return std::ranges::to<std::vector>(std::views::values(found->second));
}

}  // namespace weft
