// A command is a checked value that owns what it needs. It knows nothing of queues or events, so a queue, a command
// buffer or another device can carry it.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "runtime/arguments.h"
#include "runtime/host_bytes.h"

namespace weft {

/// One side of a transfer: rows of a memory object, or of memory that the application points to.
struct Place {
  Ref<MemoryObject> object;
  uint64_t offset = 0;  // In the object; with no object, an address of the host's, SVM or USM.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  Rows rows_in(Memory& memory) const {
    return {(object ? object->address_in(memory) : 0) + offset, row_pitch, slice_pitch};
  }
  Rows rows_in_storage() const { return {object->origin() + offset, row_pitch, slice_pitch}; }

  /// From the first byte of the region to its last.
  ByteRange span(const compiler::Size3& region) const {
    return {offset, offset + region[0] + (region[1] - 1) * row_pitch + (region[2] - 1) * slice_pitch};
  }
  bool has_gaps(const compiler::Size3& region) const { return span(region).size() != compiler::volume(region); }
};

/// Markers, barriers, and whatever else only takes its place in the order.
struct Marker {};

/// Every read, write and copy of buffers, images and shared memory.
struct Copy {
  Place from, to;
  compiler::Size3 region;  // Bytes, rows and slices.
};

struct Fill {
  Place to;
  compiler::Size3 region;
  std::array<std::byte, 128> pattern_bytes{};
  uint32_t pattern_size = 0;

  std::span<const std::byte> pattern() const { return {pattern_bytes.data(), pattern_size}; }
};

struct Launch {
  DeviceKernel* kernel;  // Of the queue's device. The arguments keep it alive.
  HeldArguments arguments;
  compiler::NDRange range;  // Never empty.
  /// If set, only these work-groups run, with the ids and sizes of the whole range. Never empty.
  std::optional<compiler::Box> share;
};

struct NativeCall {
  struct Buffer {
    Ref<MemoryObject> object;
    size_t offset;  // Of its pointer in the block.
  };

  void (*function)(void*);
  std::vector<std::byte> block;
  std::vector<Buffer> buffers;
};

/// What a map or an unmap lets the host do with a region.
struct HostAccess {
  enum class Kind : uint8_t { map, map_and_invalidate, unmap_after_write };

  Place location;
  compiler::Size3 region;
  Kind kind;
};

/// Maps, unmaps and migrations: these only change where bytes are current.
struct Migrate {
  struct Part {
    Ref<MemoryObject> object;
    ByteRange range;
  };

  std::vector<Part> parts;
  bool to_host = false;
  Use use = Use::read;
  std::optional<HostAccess> host_access;
};

/// Runs on the host once the commands before it have ended.
struct HostAction {
  std::function<void()> action;
};

struct Recording;

/// A command buffer.
struct Replay {
  std::shared_ptr<const Recording> recording;
};

struct Command : std::variant<Marker, Copy, Fill, Launch, NativeCall, Migrate, HostAction, Replay> {
  using variant::variant;
};

/// Marker, Copy, Fill and Launch commands, in an order that respects their sync points. It never changes once a
/// Replay has it.
struct Recording {
  std::vector<Command> commands;

  /// For the device to keep what it makes of the commands, such as a graph.
  mutable std::once_flag prepared;
  mutable std::shared_ptr<void> device_form;
};

/// Bytes that a command touches.
struct Access {
  Storage& storage;
  ByteRange range;
  Use use;
};

/// In the order in which the command makes them. A launch may touch all of each argument.
void for_each_access(const Command& command, const std::function<void(const Access&)>& visit);

}  // namespace weft
