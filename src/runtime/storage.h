#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "runtime/memory.h"
#include "runtime/range_set.h"

namespace weft {

/// What a command does to some bytes.
enum class Use : uint8_t {
  read,
  update,     // May read and may write them.
  overwrite,  // Writes them all without reading any.
};

/// The bytes of a memory object and of the objects made from it. It has a copy in each memory that has needed one,
/// and knows which ranges of each copy are current. Bytes that nobody has written are current nowhere, and never
/// move. Thread-safe.
class Storage {
 public:
  /// `lent` is the application's memory to use as the host's copy, or null. Unless `tracked`, the host's copy is the
  /// only one there will ever be, and only `address_in` is needed.
  Storage(uint64_t size, void* lent, const void* owner, bool tracked);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Where the copy in this memory starts. Allocates it if need be.
  uint64_t address_in(Memory& memory) { return only_address_ != 0 ? only_address_ : tracked_address_in(memory); }

  /// How many bytes `acquire` would move for a read.
  uint64_t missing(const Memory& memory, ByteRange range);

  /// The parts of the range that are current in this memory.
  std::vector<ByteRange> held(const Memory& memory, ByteRange range);

  /// Brings the range's current bytes to this memory, unless they are to be overwritten. A use that writes leaves
  /// that copy as the only current one.
  void acquire(Memory& memory, ByteRange range, Use use);

 private:
  struct Replica {
    Memory* memory = nullptr;
    uint64_t address = 0;
    RangeSet current;
  };

  uint64_t tracked_address_in(Memory& memory);
  size_t replica_in(Memory& memory);
  void move(Replica& target, Replica& source, ByteRange range);

  const uint64_t size_;
  const void* const owner_;
  const bool lent_;
  uint64_t only_address_ = 0;
  std::mutex mutex_;
  std::vector<Replica> replicas_;  // The host's comes first. Empty unless tracked.
};

}  // namespace weft
