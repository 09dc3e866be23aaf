#pragma once

#include <cstring>
#include <ranges>
#include <string>
#include <type_traits>

#include "api/call.h"

namespace weft::api {

/// Writes the result of a clGet*Info call.
class Answer {
 public:
  Answer(size_t capacity, void* target, size_t* size) : capacity_(capacity), target_(target), size_(size) {}

  /// The type is always named, since it is part of the API.
  template <class T>
  void as(const std::type_identity_t<T>& value) const {
    bytes(&value, sizeof value);
  }
  void flag(bool value) const { as<cl_bool>(value ? CL_TRUE : CL_FALSE); }
  void text(const std::string& value) const { bytes(value.c_str(), value.size() + 1); }

  template <std::ranges::contiguous_range List>
  void list(const List& values) const {
    bytes(std::ranges::data(values), std::span(values).size_bytes());
  }

  /// Null for a null object.
  template <class T>
  void handle(const T* object) const {
    as<typename T::Handle>(object != nullptr ? object->handle() : nullptr);
  }

  void bytes(const void* source, size_t size) const {
    reserve(size);
    if (target_ != nullptr && size != 0) std::memcpy(target_, source, size);
  }

  /// For an answer that the caller writes itself.
  void reserve(size_t size) const {
    require(target_ == nullptr || capacity_ >= size, CL_INVALID_VALUE, "param_value_size is ", capacity_,
            " but the answer has ", size, " bytes");
    give(size_, size);
  }

 private:
  size_t capacity_;
  void* target_;
  size_t* size_;
};

[[noreturn]] inline void unknown_query(cl_uint name) {
  fail(CL_INVALID_VALUE, "param_name 0x", std::hex, name, " is not a query that this call answers");
}

}  // namespace weft::api
