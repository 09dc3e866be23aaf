#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <memory>

namespace weft {

/// The calling thread's instance of T, which is destroyed when the thread ends.
///
/// Replaces a `thread_local` with a destructor on threads of the application. That would be destroyed before exit
/// handlers and thread-specific destructors, which may still call OpenCL. This instance survives `exit`, and is
/// constructed again if it is used after its destruction.
template <class T>
T& get_thread_instance() {
  alignas(T) static constinit thread_local std::array<std::byte, sizeof(T)> storage{};
  static constinit thread_local T* instance = nullptr;
  if (instance == nullptr) [[unlikely]] {
    static pthread_key_t key;
    static const bool has_key = pthread_key_create(&key, [](void* object) {
                                  std::destroy_at(static_cast<T*>(object));
                                  instance = nullptr;
                                }) == 0;
    instance = std::construct_at(reinterpret_cast<T*>(storage.data()));
    if (has_key) pthread_setspecific(key, instance);
  }
  return *instance;
}

}  // namespace weft
