// How a value differs from lane to lane along one axis of a tile.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instruction.h>

#include <cstdint>

namespace weft::compiler {

using Offsets = llvm::SmallVector<int32_t, 0>;

/// A linear value is, in each lane, its base (the value in lane 0) plus a constant offset. Uniform and strided
/// values are the common cases. Pointers count in bytes.
struct Shape {
  enum Kind : uint8_t { unreached, linear, varying };

  /// What widening a 32-bit value to 64 bits has left of that rule.
  enum Precision : uint8_t {
    exact,
    assumed,  // It holds unless a signed operation overflowed. Good for addresses only.
    low32,    // It holds for the low 32 bits.
  };

  Kind kind = unreached;
  Precision precision = exact;
  bool no_wrap = true;     // No lane is on the other side of a signed overflow.
  uint8_t known_bits = 0;  // This many low bits of the base are known,
  uint32_t low = 0;        // and these are they.
  Offsets offsets;         // Empty where all are 0.

  static Shape make_varying() { return {.kind = varying}; }
  static Shape make_uniform() { return {.kind = linear}; }
  /// `count` lanes, `stride` apart, from a multiple of the power of two `alignment`.
  static Shape make_strided(unsigned count, int32_t stride, unsigned alignment);
  static Shape of_constant(const llvm::Value& constant);

  bool is_linear() const { return kind == linear; }
  bool is_varying() const { return kind == varying; }
  bool is_uniform() const { return kind == linear && offsets.empty(); }
  int64_t offset(unsigned lane) const { return offsets.empty() ? 0 : offsets[lane]; }
  /// Whether lane `i` is exactly `i * stride` past the base.
  bool has_stride(int64_t stride) const;

  /// What is true of a value that has either shape in all its lanes.
  Shape join(const Shape& other) const;
  bool operator==(const Shape&) const = default;
};

/// The shape of the result of an instruction that only computes, given its operands', none of them unreached.
/// With `small_objects`, no valid index needs more than 32 bits.
Shape shape_of_result(const llvm::Instruction& instruction,
                      llvm::function_ref<const Shape&(const llvm::Value*)> shape_of, bool small_objects);

}  // namespace weft::compiler
