#include "runtime/data_access.h"

#include <cstring>

namespace weft {
namespace {

struct DataAccessCollector {
  const SharedAllocations& allocations;
  std::vector<DataAccess> accesses;

  /// Sets the allocation and the rows of `access` from `location`.
  void add_location(const Place& location, DataAccess access) {
    const MemoryObject* root = location.object.get();
    while (root != nullptr && root->parent() != nullptr) root = root->parent();
    access.rows = root != nullptr ? location.rows_in_storage() : Rows{0, location.row_pitch, location.slice_pitch};
    // A memory object may use a shared allocation as its storage.
    const void* pointer = root != nullptr ? root->description().host_pointer : as_pointer(location.offset);
    if (const std::optional<SharedAllocation> shared = allocations.find(pointer)) {
      access.allocation = as_pointer(shared->address);
      access.rows.address += as_address(pointer) - shared->address;
    } else if (root != nullptr) {
      access.allocation = &root->storage();
    } else {
      return;
    }
    access.argument_offset = access.rows.address;
    if (compiler::volume(access.region) != 0) accesses.push_back(access);
  }

  void add_object(MemoryObject& object, DataAccess access) {
    access.region = {object.size(), 1, 1};
    add_location({object}, access);
  }

  /// A pointer may be indexed backwards, so it reaches the whole allocation.
  void add_pointer(uint64_t address, DataAccess access) {
    const std::optional<SharedAllocation> shared = allocations.find(as_pointer(address));
    if (!shared) return;
    access.allocation = as_pointer(shared->address);
    access.region = {shared->size, 1, 1};
    access.argument_offset = address - shared->address;
    accesses.push_back(access);
  }

  /// Adds each aligned word that is the address of shared memory.
  void add_embedded_pointers(std::span<const std::byte> bytes) {
    for (uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      add_pointer(word, {.reads = true, .writes = true});
    }
  }

  void add_indirect_accesses(const IndirectAccess& indirect) {
    add_embedded_pointers(indirect.svm_pointers);
    add_embedded_pointers(indirect.usm_pointers);
    for (const cl_unified_shared_memory_type_intel type : indirect.usm_types) {
      for (const uint64_t address : allocations.get_addresses(type))
        add_pointer(address, {.reads = true, .writes = true});
    }
  }

  void operator()(const Marker& /*marker*/) {}
  void operator()(const HostAction& /*action*/) {}
  void operator()(const Fill& fill) {
    add_location(fill.to, {.region = fill.region, .writes = true, .overwrites = true});
  }

  void operator()(const Copy& copy) {
    add_location(copy.from, {.region = copy.region, .reads = true});
    add_location(copy.to, {.region = copy.region, .writes = true, .overwrites = true});
  }

  void operator()(const Launch& launch) {
    const Arguments& arguments = *launch.arguments;
    for (size_t index = 0; index < arguments.slots().size(); ++index) {
      const compiler::ArgInfo& info = launch.kernel->info().args[index];
      const bool is_write_only =
          info.kind == compiler::ArgKind::image && info.access_qualifier == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
      const DataAccess access{
          .reads = !is_write_only, .writes = info.may_write, .overwrites = is_write_only, .argument_index = index};
      if (MemoryObject* object = arguments.slots()[index].object) {
        add_object(*object, access);
      } else if (is_buffer(info.kind)) {
        add_pointer(arguments.word(index), access);
      } else if (info.kind == compiler::ArgKind::value) {
        add_embedded_pointers(arguments.block().subspan(info.offset, info.size));
      }
    }
    if (const IndirectAccess* indirect = arguments.get_indirect_access()) add_indirect_accesses(*indirect);
  }

  void operator()(const NativeCall& call) {
    for (const NativeCall::Buffer& buffer : call.buffers) add_object(*buffer.object, {.reads = true, .writes = true});
    add_embedded_pointers(call.block);
  }

  void operator()(const Migrate& migrate) {
    if (!migrate.host_access) return;
    const auto& [location, region, kind] = *migrate.host_access;
    add_location(location, {.region = region,
                            .reads = kind == HostAccess::Kind::map,
                            .writes = kind != HostAccess::Kind::map,
                            .overwrites = kind == HostAccess::Kind::map_and_invalidate});
  }

  void operator()(const Replay& replay) {
    for (const Command& command : replay.recording->commands) std::visit(*this, command);
  }
};

}  // namespace

std::vector<DataAccess> get_data_accesses(const Command& command, const SharedAllocations& allocations) {
  DataAccessCollector collector{allocations};
  std::visit(collector, command);
  return std::move(collector.accesses);
}

}  // namespace weft
