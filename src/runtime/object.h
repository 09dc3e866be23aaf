// What every OpenCL handle points to, and counted references to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "abi/opencl.h"
#include "support/journal.h"

namespace weft {

/// The start of every handle, which the ICD loader reads.
struct IcdHeader {
  const void* dispatch = nullptr;
  const void* dispatch_data = nullptr;
  bool operator==(const IcdHeader&) const = default;
};

/// What new objects start with. Set when the loader first calls the driver.
inline IcdHeader icd_header;

/// Values that stray memory is unlikely to hold.
enum class Tag : uint32_t {
  dead = 0x57454600,
  platform,
  device,
  context,
  queue,
  memory,
  sampler,
  program,
  kernel,
  event,
  command_buffer,
  mutable_command,
};

/// A handle is the address of this base. The application's references are counted apart from Weft's own, so that
/// one release too many cannot free an object that is in use. A new object has one reference, of Weft's own.
class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// Under `weft check` the memory is kept, so that a handle that is used too late is seen to be dead.
  static void operator delete(void* block) {
    if (!checking()) ::operator delete(block);
  }

  bool is(Tag tag) const { return tag_.load(std::memory_order_relaxed) == tag; }
  uint32_t application_references() const { return references_.load(std::memory_order_relaxed) / application_unit; }

  void retain() const { references_.fetch_add(1, std::memory_order_relaxed); }
  /// False if the last reference has gone.
  bool try_retain() const {
    uint64_t seen = references_.load(std::memory_order_relaxed);
    while (seen != 0 && !references_.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed)) {
    }
    return seen != 0;
  }
  /// True if that was the last reference.
  bool release() const { return references_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

  void retain_for_application() { references_.fetch_add(application_unit, std::memory_order_relaxed); }
  /// Turns one of the application's references into one of Weft's own. False if it holds none.
  bool take_from_application() {
    uint64_t seen = references_.load(std::memory_order_relaxed);
    while (seen >= application_unit) {
      if (references_.compare_exchange_weak(seen, seen - application_unit + 1, std::memory_order_relaxed)) return true;
    }
    return false;
  }

  /// For an object that is older than the loader's latest `icd_header`.
  void renew_header() {
    if (header_ != icd_header) header_ = icd_header;
  }

 protected:
  explicit Object(Tag tag) : tag_(tag) {}
  ~Object() { tag_.store(Tag::dead, std::memory_order_relaxed); }

 private:
  static constexpr uint64_t application_unit = uint64_t{1} << 32;

  IcdHeader header_ = icd_header;
  std::atomic<Tag> tag_;
  mutable std::atomic<uint64_t> references_{1};
};

template <class HandleType, Tag object_tag>
class ObjectOf : public Object {
 public:
  using Handle = HandleType;
  static constexpr Tag tag = object_tag;

  Handle handle() const { return reinterpret_cast<Handle>(const_cast<Object*>(static_cast<const Object*>(this))); }

 protected:
  ObjectOf() : Object(object_tag) {}
};

/// A counted reference to anything with `retain` and `release`.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T& object) : object_(&object) { object.retain(); }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) object_->retain();
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr && object_->release()) delete object_;
  }

  /// Takes over a reference that the caller holds.
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make(Arguments&&... arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

/// Functions that run, newest first, when their object goes.
class DestructorCallbacks {
 public:
  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

  bool is_empty() const { return callbacks_.empty(); }

  void run() {
    for (; !callbacks_.empty(); callbacks_.pop_back()) callbacks_.back()();
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace weft
