// Plain values as bytes, for program binaries and cache entries.
//
// Numbers are little-endian and have the size of their type. A string or a vector is a 64-bit count and then its
// elements. A structure is its fields in order, which a function `transfer(archive, structure)` lists once for both
// directions.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weft::compiler {

static_assert(std::endian::native == std::endian::little);

class ArchiveWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string& bytes() { return bytes_; }

 private:
  void put(const std::string& text) {
    put(uint64_t{text.size()});
    bytes_ += text;
  }

  template <class Element>
  void put(const std::vector<Element>& elements) {
    put(uint64_t{elements.size()});
    for (const Element& element : elements) put(element);
  }

  template <class Element, size_t size>
  void put(const std::array<Element, size>& elements) {
    for (const Element& element : elements) put(element);
  }

  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      transfer(*this, const_cast<Value&>(value));
    }
  }

  std::string bytes_;
};

/// Reads any bytes safely. Once they have run out or make no sense, values are left as they were.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  /// Whether the values that were read took exactly the bytes that there were.
  bool complete() const { return !malformed_ && rest_.empty(); }

 private:
  std::string_view take(uint64_t size) {
    malformed_ = malformed_ || size > rest_.size();
    if (malformed_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t count() {
    uint64_t value = 0;
    get(value);
    return value;
  }

  void get(std::string& text) { text = take(count()); }

  void get(bool& flag) {
    uint8_t byte = 0;
    get(byte);
    malformed_ = malformed_ || byte > 1;
    flag = byte != 0;
  }

  template <class Element>
  void get(std::vector<Element>& elements) {
    for (uint64_t left = count(); left > 0 && !malformed_; --left) get(elements.emplace_back());
  }

  template <class Element, size_t size>
  void get(std::array<Element, size>& elements) {
    for (Element& element : elements) get(element);
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      const std::string_view bytes = take(sizeof value);
      if (!malformed_) std::memcpy(&value, bytes.data(), sizeof value);
    } else {
      transfer(*this, value);
    }
  }

  std::string_view rest_;
  bool malformed_ = false;
};

}  // namespace weft::compiler
