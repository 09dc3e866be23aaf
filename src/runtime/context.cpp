#include "runtime/context.h"

#include "runtime/callbacks.h"
#include "runtime/queue.h"
#include "support/text.h"

namespace weft {
namespace {

Memory& shared_memory_of(std::span<const Ref<Device>> devices) {
  for (const Ref<Device>& device : devices) {
    if (&device->shared_memory() != &host_memory()) return device->shared_memory();
  }
  return host_memory();
}

/// A reference to a queue from one of the context's lists, unless its destructor is already waiting to take it off.
Ref<Queue> if_alive(Queue& queue) { return queue.try_retain() ? Ref<Queue>::adopt(&queue) : Ref<Queue>(); }

}  // namespace

Context::Context(std::vector<Ref<Device>> devices, std::vector<cl_context_properties> properties,
                 ErrorCallback callback)
    : devices_(std::move(devices)),
      properties_(std::move(properties)),
      callback_(callback),
      tracks_memory_(
          std::ranges::any_of(devices_, [](const auto& device) { return device->memory() != &host_memory(); })),
      shared_allocations_(shared_memory_of(devices_), this) {}

Context::~Context() {
  shared_allocations_.clear();
  for (const Ref<Device>& device : devices_) device->forget(*this);
  host_memory().forget(this);
}

void Context::operator delete(Context* context, std::destroying_delete_t) { destroy_after_callbacks(context); }

bool Context::free_shared_allocation(const void* pointer) {
  invalid_data_.erase_allocation(pointer);
  return shared_allocations_.free(pointer);
}

bool Context::covers(const Device& device) const {
  return std::ranges::any_of(devices_, [&](const Ref<Device>& own) { return device.is_within(*own); });
}

uint64_t Context::max_allocation_bytes() const {
  uint64_t most = 0;
  for (const Ref<Device>& device : devices_) most = std::max(most, device->traits().max_allocation_bytes);
  return most;
}

void Context::notify(std::string_view where, std::string_view sentence) const {
  if (callback_.function == nullptr) return;
  run_callback([callback = callback_, message = concat(where, ": ", sentence)] {
    callback.function(message.c_str(), nullptr, 0, callback.user_data);
  });
}

Ref<Queue> Context::default_device_queue(const Device& device) const {
  const std::lock_guard lock(queues_mutex_);
  for (Queue* queue : default_device_queues_) {
    if (&queue->device() == &device) return if_alive(*queue);
  }
  return {};
}

void Context::set_default_device_queue(Queue& queue) {
  const std::lock_guard lock(queues_mutex_);
  std::erase_if(default_device_queues_, [&](const Queue* old) { return &old->device() == &queue.device(); });
  default_device_queues_.push_back(&queue);
}

void Context::enrol(Queue& queue) {
  const std::lock_guard lock(queues_mutex_);
  queues_.insert(&queue);
}

void Context::withdraw(Queue& queue) {
  const std::lock_guard lock(queues_mutex_);
  queues_.erase(&queue);
  std::erase(default_device_queues_, &queue);
}

void Context::wait_for_allocation(const void* address) {
  std::vector<Ref<Queue>> queues;
  {
    const std::lock_guard lock(queues_mutex_);
    queues.reserve(queues_.size());
    for (Queue* queue : queues_) queues.push_back(if_alive(*queue));
  }
  for (const Ref<Queue>& queue : queues) {
    if (queue) queue->wait_for_allocation(address);
  }
}

}  // namespace weft
