#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/host_bytes.h"
#include "runtime/range_set.h"

namespace weft {

class MemoryObject;

/// What an application has mapped and not yet unmapped.
struct Mapping {
  const MemoryObject* object = nullptr;
  const void* pointer = nullptr;
  ByteRange range;  // Of the object.
  Rows rows;        // Of its storage.
  compiler::Size3 region;
  bool writes = false;
};

/// The mappings of a memory object and of its views, indexed so that no operation scans them all. Thread-safe.
class MappingTable {
 public:
  /// Selects among mappings with the same pointer.
  enum class Age : uint8_t { oldest, newest };

  /// Throws CL_INVALID_OPERATION if that would map a byte for writing twice.
  void add_mapping(const Mapping& mapping);
  std::optional<Mapping> remove_mapping(const MemoryObject* object, const void* pointer, Age age);
  void remove_mappings(const MemoryObject* object);

  size_t count_mappings(const MemoryObject* object) const;
  std::vector<Mapping> get_mappings(const MemoryObject* object) const;

 private:
  /// The bit width of a mapping's size, and its offset in the storage. Within one width, only mappings that begin less
  /// than 2^width bytes before an offset can contain it.
  using WriteKey = std::pair<int, uint64_t>;

  static WriteKey get_write_key(const Mapping& mapping);
  bool overlaps_write_mapping(const Mapping& mapping) const;

  mutable std::mutex mutex_;
  std::map<const MemoryObject*, std::multimap<const void*, Mapping>> mappings_;  // By object and pointer.
  std::map<WriteKey, Mapping> write_mappings_;  // They are disjoint, so their keys are unique.
};

}  // namespace weft
