#include "runtime/memory_object.h"

#include <pthread.h>

#include "runtime/callbacks.h"

namespace weft {
namespace {

uint64_t next_serial() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

/// Every device can reach a shared allocation, so an object that lies in one has no other copy.
bool needs_tracking(Context& context, const MemoryDescription& description) {
  return context.tracks_memory() && !context.shared_allocations().find(description.host_pointer);
}

/// The memory of dead objects, which is never given back.
struct Shells {
  std::mutex mutex;
  std::vector<void*> unused;
  size_t made = 0;
};

Shells& shells() {
  static auto* const all = new Shells;
  return *all;
}

[[gnu::constructor]] void hold_shells_across_forks() {
  pthread_atfork([] { shells().mutex.lock(); }, [] { shells().mutex.unlock(); }, [] { shells().mutex.unlock(); });
}

}  // namespace

void* MemoryObject::operator new(size_t size) {
  Shells& pool = shells();
  const std::lock_guard lock(pool.mutex);
  if (pool.unused.empty()) {
    if (++pool.made > pool.unused.capacity()) pool.unused.reserve(2 * pool.made);  // So that `delete` cannot fail.
    return ::operator new(size);
  }
  void* block = pool.unused.back();
  pool.unused.pop_back();
  return block;
}

void MemoryObject::operator delete(void* block) {
  if (checking()) return;
  const std::lock_guard lock(shells().mutex);
  shells().unused.push_back(block);
}

void MemoryObject::operator delete(MemoryObject* object, std::destroying_delete_t) {
  object->serial_.store(0, std::memory_order_relaxed);
  destroy_after_callbacks(object);
}

MemoryObject::MemoryObject(Context& context, MemoryDescription description)
    : serial_(next_serial()),
      context_(context),
      description_(std::move(description)),
      own_storage_(std::in_place, description_.size, description_.host_pointer, &context,
                   needs_tracking(context, description_)),
      storage_(&*own_storage_) {}

MemoryObject::MemoryObject(MemoryObject& parent, uint64_t offset, MemoryDescription description)
    : serial_(next_serial()),
      context_(parent.context()),
      parent_(parent),
      description_(std::move(description)),
      origin_(parent.origin_ + offset),
      storage_(parent.storage_) {}

MemoryObject::~MemoryObject() {
  if (parent_) {
    get_mapping_table().remove_mappings(this);
  } else {
    context_->get_invalid_data().erase_allocation(storage_);
  }
}

std::byte* MemoryObject::initial_bytes() {
  storage_->acquire(host_memory(), in_storage({0, size()}), Use::overwrite);
  return as_pointer(address_in(host_memory()));
}

}  // namespace weft
