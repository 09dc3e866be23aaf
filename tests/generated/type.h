#pragma once

#include <string>

namespace weft::generated {

/// A scalar or vector type of OpenCL C.
struct Type {
  enum Kind { signed_integer, unsigned_integer, real };
  Kind kind = signed_integer;
  int bits = 32;
  int width = 1;

  bool is_vector() const { return width > 1; }
  Type with_width(int other) const { return {kind, bits, other}; }
  Type with_kind(Kind other) const { return {other, bits, width}; }
  Type element() const { return with_width(1); }
  size_t size() const { return static_cast<size_t>(bits / 8) * (width == 3 ? 4 : width); }

  std::string name() const {
    const std::string count = is_vector() ? std::to_string(width) : "";
    if (kind == real) return (bits == 16 ? "half" : bits == 32 ? "float" : "double") + count;
    const std::string sign = kind == unsigned_integer ? "u" : "";
    return sign + (bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long") + count;
  }

  bool operator==(const Type&) const = default;
};

inline constexpr Type uchar_type{Type::unsigned_integer, 8};
inline constexpr Type short_type{Type::signed_integer, 16};
inline constexpr Type ushort_type{Type::unsigned_integer, 16};
inline constexpr Type int_type{Type::signed_integer, 32};
inline constexpr Type uint_type{Type::unsigned_integer, 32};
inline constexpr Type long_type{Type::signed_integer, 64};
inline constexpr Type ulong_type{Type::unsigned_integer, 64};
inline constexpr Type half_type{Type::real, 16};
inline constexpr Type float_type{Type::real, 32};
inline constexpr Type double_type{Type::real, 64};

}  // namespace weft::generated
