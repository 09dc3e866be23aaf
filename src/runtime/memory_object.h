#pragma once

#include <optional>
#include <vector>

#include "runtime/context.h"
#include "runtime/host_bytes.h"
#include "runtime/image_format.h"
#include "runtime/mapping_table.h"
#include "runtime/storage.h"

namespace weft {

struct MemoryDescription {
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  uint64_t size = 0;
  void* host_pointer = nullptr;  // Under CL_MEM_USE_HOST_PTR.
  std::vector<cl_mem_properties> properties;
  ImageLayout image;
  cl_uint packet_bytes = 0, packets = 0;  // Of a pipe.
};

/// A buffer, an image or a pipe.
class MemoryObject : public ObjectOf<cl_mem, Tag::memory> {
 public:
  /// With storage of its own.
  MemoryObject(Context& context, MemoryDescription description);
  /// A view of its parent's bytes from `offset` on.
  MemoryObject(MemoryObject& parent, uint64_t offset, MemoryDescription description);
  ~MemoryObject();

  /// The memory of a dead object is only ever used for another MemoryObject, so a kernel, which holds no reference
  /// to its arguments, can tell by `serial` that one has gone.
  static void* operator new(size_t size);
  static void operator delete(void* block);
  /// Runs the destructor callbacks first.
  static void operator delete(MemoryObject* object, std::destroying_delete_t);
  uint64_t serial() const { return serial_.load(std::memory_order_relaxed); }

  Context& context() const { return *context_; }
  const MemoryDescription& description() const { return description_; }
  cl_mem_object_type type() const { return description_.type; }
  cl_mem_flags flags() const { return description_.flags; }
  uint64_t size() const { return description_.size; }
  const ImageLayout& image() const { return description_.image; }
  MemoryObject* parent() const { return parent_.get(); }

  Storage& storage() const { return *storage_; }
  /// Where the object starts in its storage.
  uint64_t origin() const { return origin_; }
  ByteRange in_storage(ByteRange range) const { return {origin_ + range.begin, origin_ + range.end}; }
  uint64_t address_in(Memory& memory) const { return storage_->address_in(memory) + origin_; }

  /// The host's copy, for the caller to give a new object its first contents.
  std::byte* initial_bytes();

  /// Shared by all views of the storage.
  MappingTable& get_mapping_table() const { return whole().mapping_table_; }
  std::vector<Mapping> mappings() const { return get_mapping_table().get_mappings(this); }

  DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }

 private:
  /// The object that owns the storage, and keeps the mappings of all its views.
  const MemoryObject& whole() const { return parent_ ? parent_->whole() : *this; }

  std::atomic<uint64_t> serial_;
  const Ref<Context> context_;
  const Ref<MemoryObject> parent_;
  const MemoryDescription description_;
  const uint64_t origin_ = 0;
  std::optional<Storage> own_storage_;
  Storage* const storage_;
  mutable MappingTable mapping_table_;
  DestructorCallbacks destructor_callbacks_;
};

}  // namespace weft
