// What every entry point is made of: checking handles, and turning exceptions into error codes.
#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "runtime/context.h"
#include "runtime/observer.h"
#include "support/error.h"

namespace weft {

class CommandBuffer;
class Event;
class Kernel;
class MemoryObject;
class MutableCommand;
class Platform;
class Program;
class Sampler;

namespace api {

template <class Handle>
struct Kind;

#define WEFT_KIND(HandleType, Class, error_code, text) \
  template <>                                          \
  struct Kind<HandleType> {                            \
    using Type = Class;                                \
    static constexpr cl_int error = error_code;        \
    static constexpr const char* name = text;          \
  }
WEFT_KIND(cl_platform_id, Platform, CL_INVALID_PLATFORM, "platform");
WEFT_KIND(cl_device_id, Device, CL_INVALID_DEVICE, "device");
WEFT_KIND(cl_context, Context, CL_INVALID_CONTEXT, "context");
WEFT_KIND(cl_command_queue, Queue, CL_INVALID_COMMAND_QUEUE, "command-queue");
WEFT_KIND(cl_mem, MemoryObject, CL_INVALID_MEM_OBJECT, "memory object");
WEFT_KIND(cl_sampler, Sampler, CL_INVALID_SAMPLER, "sampler");
WEFT_KIND(cl_program, Program, CL_INVALID_PROGRAM, "program");
WEFT_KIND(cl_kernel, Kernel, CL_INVALID_KERNEL, "kernel");
WEFT_KIND(cl_event, Event, CL_INVALID_EVENT, "event");
WEFT_KIND(cl_command_buffer_khr, CommandBuffer, CL_INVALID_COMMAND_BUFFER_KHR, "command buffer");
WEFT_KIND(cl_mutable_command_khr, MutableCommand, CL_INVALID_MUTABLE_COMMAND_KHR, "mutable command");
#undef WEFT_KIND

template <class Handle>
using TypeOf = typename Kind<Handle>::Type;

/// Null unless the handle is a live object of its kind.
template <class Handle>
TypeOf<Handle>* object_of(Handle handle) {
  auto* object = reinterpret_cast<Object*>(handle);
  return object != nullptr && object->is(TypeOf<Handle>::tag) ? static_cast<TypeOf<Handle>*>(object) : nullptr;
}

template <class Handle>
TypeOf<Handle>& checked(Handle handle, cl_int error = Kind<Handle>::error) {
  TypeOf<Handle>* object = object_of(handle);
  if (object == nullptr) [[unlikely]] {
    const bool is_dead = handle != nullptr && reinterpret_cast<const Object*>(handle)->is(Tag::dead);
    fail(error, "a handle is not a valid ", Kind<Handle>::name, is_dead ? ": it has been released" : "");
  }
  return *object;
}

/// An object that must belong to `context`.
template <class Handle>
TypeOf<Handle>& checked_in(const Context& context, Handle handle, cl_int error = Kind<Handle>::error) {
  TypeOf<Handle>& object = checked(handle, error);
  require(&object.context() == &context, CL_INVALID_CONTEXT, "the ", Kind<Handle>::name, " belongs to another context");
  return object;
}

/// The context whose callback hears of an error in a call on this object.
template <class T>
const Context* context_of(const T* object) {
  if constexpr (std::is_same_v<T, Context>) {
    return object;
  } else if constexpr (requires { object->context(); }) {
    return object != nullptr ? &object->context() : nullptr;
  } else {
    return nullptr;
  }
}

template <class Body>
cl_int api_call(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    body();
    return CL_SUCCESS;
  } catch (...) {
    return report_exception(nullptr, function);
  }
}

/// Checks the call's first handle and passes its object to `body`.
template <class Handle, std::invocable<TypeOf<Handle>&> Body>
cl_int api_call(Handle handle, Body body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    body(checked(handle));
    return CL_SUCCESS;
  } catch (...) {
    return report_exception(context_of(object_of(handle)), function);
  }
}

/// Gives the application a reference.
template <class T>
typename T::Handle publish(const Ref<T>& object) {
  object->retain_for_application();
  for (Observer* observer : observers()) observer->published(*object);
  return object->handle();
}
inline void* publish(void* pointer) { return pointer; }

/// Stores a result where the application asked for it, if it did.
template <class T>
void give(T* target, std::type_identity_t<T> value) {
  if (target != nullptr) *target = value;
}

/// For a call that returns a new object or a pointer, and its error code apart.
template <class Handle, class Body>
auto api_create(Handle handle, cl_int* error, Body body, const char* function = __builtin_FUNCTION()) noexcept {
  decltype(publish(body(checked(handle)))) result = nullptr;
  give(error, api_call(handle, [&](TypeOf<Handle>& object) { result = publish(body(object)); }, function));
  return result;
}

template <class Handle>
cl_int api_retain(Handle handle, const char* function = __builtin_FUNCTION()) noexcept {
  return api_call(handle, [](TypeOf<Handle>& object) { object.retain_for_application(); }, function);
}

template <class T>
void release(T& object) {
  using Handle = typename T::Handle;
  require(object.take_from_application(), Kind<Handle>::error, "the ", Kind<Handle>::name,
          " has been released as often as it was retained");
  Ref<T>::adopt(&object);
}

template <class Handle>
cl_int api_release(Handle handle, const char* function = __builtin_FUNCTION()) noexcept {
  return api_call(handle, release<TypeOf<Handle>>, function);
}

/// A list that is null exactly when it is empty.
template <class T>
std::span<T> checked_list(size_t count, T* items, const char* name, cl_int error = CL_INVALID_VALUE) {
  require((count == 0) == (items == nullptr), error, name, " must be null exactly when its length is 0");
  return {items, count};
}

template <class T>
std::span<T> checked_filled_list(size_t count, T* items, const char* name) {
  require(count != 0 && items != nullptr, CL_INVALID_VALUE, name, " is null or empty");
  return {items, count};
}

template <class Pointer>
void require_not_null(Pointer pointer, const char* name) {
  require(pointer != nullptr, CL_INVALID_VALUE, name, " is null");
}

template <class Function>
void check_optional_callback(Function function, const void* user_data) {
  require(function != nullptr || user_data == nullptr, CL_INVALID_VALUE, "user_data is given without pfn_notify");
}

/// Calls `take(name, value)` for each pair of a property list, which says whether it knows the name. Returns the list
/// with its terminator, or nothing for a null list.
template <class Property, class Take>
std::vector<Property> read_properties(const Property* list, cl_int error, Take take) {
  if (list == nullptr) return {};
  size_t end = 0;
  for (; list[end] != 0; end += 2) {
    for (size_t i = 0; i < end; i += 2) require(list[i] != list[end], error, "property ", list[i], " is given twice");
    require(take(list[end], list[end + 1]), error, "property ", list[end], " is not supported here");
  }
  return {list, list + end + 1};
}

}  // namespace api
}  // namespace weft
