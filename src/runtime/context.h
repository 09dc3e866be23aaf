#pragma once

#include <algorithm>
#include <new>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/device.h"
#include "runtime/invalid_data.h"
#include "runtime/shared_allocations.h"

namespace weft {

class Queue;

class Context : public ObjectOf<cl_context, Tag::context> {
 public:
  struct ErrorCallback {
    void (*function)(const char*, const void*, size_t, void*) = nullptr;
    void* user_data = nullptr;
  };

  Context(std::vector<Ref<Device>> devices, std::vector<cl_context_properties> properties, ErrorCallback callback);
  ~Context();

  using Object::operator delete;
  /// Runs the destructor callbacks first.
  static void operator delete(Context* context, std::destroying_delete_t);

  std::span<const Ref<Device>> devices() const { return devices_; }
  const std::vector<cl_context_properties>& properties() const { return properties_; }

  /// Whether it holds this device, or one that this device is a part of.
  bool covers(const Device& device) const;

  template <class Predicate>
  bool any_device(Predicate holds) const {
    return std::ranges::any_of(devices_, [&](const Ref<Device>& device) { return holds(device->traits()); });
  }
  uint64_t max_allocation_bytes() const;

  /// Whether any device has a memory other than the host's, so that bytes may have to move.
  bool tracks_memory() const { return tracks_memory_; }

  SharedAllocations& shared_allocations() { return shared_allocations_; }

  /// False unless an SVM or USM allocation starts at `pointer`.
  bool free_shared_allocation(const void* pointer);

  InvalidData& get_invalid_data() { return invalid_data_; }

  /// Passes an error's sentence to the application's callback.
  void notify(std::string_view where, std::string_view sentence) const;

  DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }

  /// The default on-device queue of a device, or null. The context does not keep it alive.
  Ref<Queue> default_device_queue(const Device& device) const;
  void set_default_device_queue(Queue& queue);

  /// Each queue is enrolled while it lives, so that `wait_for_allocation` can find the commands enqueued so far.
  void enrol(Queue& queue);
  void withdraw(Queue& queue);
  /// Waits for the commands that may access the shared allocation at `address`.
  void wait_for_allocation(const void* address);

 private:
  const std::vector<Ref<Device>> devices_;
  const std::vector<cl_context_properties> properties_;
  const ErrorCallback callback_;
  const bool tracks_memory_;
  SharedAllocations shared_allocations_;
  InvalidData invalid_data_{shared_allocations_};
  DestructorCallbacks destructor_callbacks_;
  mutable std::mutex queues_mutex_;
  std::vector<Queue*> default_device_queues_;
  std::set<Queue*> queues_;
};

}  // namespace weft
