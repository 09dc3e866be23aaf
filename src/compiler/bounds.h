// Integer expressions over a launch's record and a work-item's position, and their bounds over a box of work-items.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/launch_range.h"

namespace weft::compiler {

/// One step of an expression. `a`, `b` and `c` are the indexes of earlier terms.
struct Term {
  enum class Op : uint8_t {
    unknown,
    constant,  // `number`
    record,    // What lies `number` bytes into the launch's record.
    position,  // The global id less the offset, in dimension `number`.
    resize,    // `a`, extended or truncated.
    add,
    subtract,
    multiply,
    divide,
    remainder,
    shift_left,
    shift_right,
    bit_and,
    bit_or,
    bit_xor,
    least,
    most,
    compare,     // Whether `a` stands in the Relation `number` to `b`.
    narrow,      // `a`, where it does.
    choose,      // `c ? a : b`
    either,      // `a` or `b`.
    when,        // `a`, where `b` is reached.
    recurrence,  // `a`, plus `b` up to `c` times. `number` is 1 if it never wraps.
  };
  enum Relation : uint8_t { equal, unequal, less, at_most, greater, at_least };

  Op op = Op::unknown;
  uint8_t bits = 64;
  bool is_signed = false;  // How the operands are read, where it matters.
  uint32_t a = 0, b = 0, c = 0;
  int64_t number = 0;

  auto operator<=>(const Term&) const = default;
};

/// Every value of a term equals one of these whole numbers modulo the size of its type. Empty where no work-item
/// reaches the term.
struct Bounds {
  __int128 least, most;

  bool empty() const { return least > most; }
  /// The bounds of the values as a type of this many bits reads them.
  Bounds read_as(unsigned bits, bool is_signed) const;
};

/// One for each term. The first term must be unknown.
std::vector<Bounds> bound_terms(std::span<const Term> terms, std::span<const uint64_t> record, const Box& box);

}  // namespace weft::compiler
