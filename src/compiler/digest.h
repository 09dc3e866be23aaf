#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace weft::compiler {

using Digest = std::array<uint8_t, 32>;

/// A cryptographic hash of the parts and of where each ends.
Digest digest_of(std::initializer_list<std::string_view> parts);

inline std::string_view as_text(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

}  // namespace weft::compiler
