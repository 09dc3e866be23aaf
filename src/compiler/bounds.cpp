#include "compiler/bounds.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace weft::compiler {
namespace {

using Whole = __int128;
using Op = Term::Op;

constexpr Bounds nothing{1, 0};

Bounds whole_type(unsigned bits, bool is_signed = false) {
  const Whole count = Whole{1} << bits, least = is_signed ? -count / 2 : 0;
  return {least, least + count - 1};
}

Bounds only(Whole value) { return {value, value}; }
bool is_single(const Bounds& x) { return x.least == x.most; }
Bounds hull(const Bounds& x, const Bounds& y) {
  return x.empty() ? y : y.empty() ? x : Bounds{std::min(x.least, y.least), std::max(x.most, y.most)};
}
Bounds common(const Bounds& x, const Bounds& y) { return {std::max(x.least, y.least), std::min(x.most, y.most)}; }

/// For an operation that is monotonic in each operand.
template <class Operation>
Bounds corners(const Bounds& x, const Bounds& y, Operation apply) {
  const auto [least, most] =
      std::minmax({apply(x.least, y.least), apply(x.least, y.most), apply(x.most, y.least), apply(x.most, y.most)});
  return {least, most};
}

Bounds product(const Bounds& x, const Bounds& y) {
  const auto reach = [](const Bounds& z) { return static_cast<double>(std::max(-z.least, z.most)); };
  return reach(x) * reach(y) < 0x1p120 ? corners(x, y, std::multiplies<>()) : whole_type(64);
}

/// Ones up to the highest bit of a number that is not negative.
Whole low_mask(Whole value) { return (Whole{1} << std::bit_width(static_cast<uint64_t>(value))) - 1; }

Bounds remainder_of(const Bounds& x, const Bounds& y) {
  if (x.least < 0) return {1 - y.most, y.most - 1};
  if (is_single(y) && x.least / y.least == x.most / y.least) return {x.least % y.least, x.most % y.least};
  return {0, std::min(x.most, y.most - 1)};
}

/// The operands are signed.
Bounds bitwise(Op op, Bounds x, Bounds y, unsigned bits) {
  if (is_single(x) && is_single(y)) {
    return only(op == Op::bit_and ? x.least & y.least : op == Op::bit_or ? x.least | y.least : x.least ^ y.least);
  }
  if (op == Op::bit_and) {
    if (is_single(x) || (!is_single(y) && y.least < 0)) std::swap(x, y);
    if (is_single(y) && y.least < 0) return {x.least & ~low_mask(~y.least), x.most};
    if (y.least < 0) return whole_type(bits);
    if (x.least < 0) return {0, y.most};
    return is_single(y) && y.most == low_mask(y.most) ? remainder_of(x, only(y.most + 1))
                                                      : Bounds{0, std::min(x.most, y.most)};
  }
  if (y.least < 0 || (x.least >= 0 && x.most < y.most)) std::swap(x, y);
  if (y.least < 0) return whole_type(bits);
  return {op == Op::bit_or ? x.least : x.least & ~low_mask(y.most), x.most | low_mask(y.most)};
}

/// The part of `x` that can stand in the relation to `y`.
Bounds satisfying(Bounds x, int64_t relation, const Bounds& y) {
  switch (relation) {
    case Term::equal: return common(x, y);
    case Term::less: return common(x, {x.least, y.most - 1});
    case Term::at_most: return common(x, {x.least, y.most});
    case Term::greater: return common(x, {y.least + 1, x.most});
    case Term::at_least: return common(x, {y.least, x.most});
    default:
      if (is_single(y) && x.least == y.least) return {x.least + 1, x.most};
      return is_single(y) && x.most == y.most ? Bounds{x.least, x.most - 1} : x;
  }
}

Bounds narrowed(const Bounds& x, int64_t relation, const Bounds& y, unsigned bits, bool is_signed) {
  const Bounds limit = y.read_as(bits, true);
  // An unsigned test against a size also turns away what is negative.
  if (!is_signed && (relation == Term::less || relation == Term::at_most) && limit.least >= 0) {
    return common(satisfying(x.read_as(bits, true), relation, limit), {0, limit.most});
  }
  return satisfying(x.read_as(bits, is_signed), relation, y.read_as(bits, is_signed));
}

int64_t opposite(int64_t relation) {
  constexpr std::array table{Term::unequal, Term::equal, Term::at_least, Term::greater, Term::at_most, Term::less};
  return table[relation];
}

class Bounder {
 public:
  Bounder(std::span<const Term> terms, std::span<const uint64_t> record, const Box& box)
      : terms_(terms), record_(std::as_bytes(record)), box_(box) {}

  std::vector<Bounds> run() {
    known_.reserve(terms_.size());
    known_.push_back(whole_type(64));
    for (const Term& term : terms_.subspan(1)) {
      Bounds x = bound(term);
      if (!x.empty()) {
        // Keeps the numbers small.
        const Whole turns = (x.least + (Whole{1} << (term.bits - 1))) >> term.bits << term.bits;
        x = (x.most - x.least) >> term.bits != 0 ? whole_type(term.bits) : Bounds{x.least - turns, x.most - turns};
      }
      known_.push_back(x);
    }
    return std::move(known_);
  }

 private:
  Bounds read(uint32_t index, bool is_signed) const { return known_[index].read_as(terms_[index].bits, is_signed); }

  Bounds from_record(const Term& term) const {
    uint64_t value = 0;
    const size_t size = (term.bits + 7) / 8;
    if (term.number + size > record_.size()) return whole_type(term.bits);
    std::memcpy(&value, &record_[term.number], size);
    return only(value);
  }

  Bounds recurrence(const Term& term) const {
    const Bounds start = read(term.a, term.is_signed), step = read(term.b, true);
    const Bounds distance = product(step, {0, read(term.c, false).most});
    if (term.number == 0) return {known_[term.a].least + distance.least, known_[term.a].most + distance.most};
    const Bounds type = whole_type(term.bits, term.is_signed);
    if (!term.is_signed && step.least < 0) return type;
    const bool is_exact = distance.most - distance.least < type.most - type.least;
    if (is_exact) return common({start.least + distance.least, start.most + distance.most}, type);
    return {step.least >= 0 ? start.least : type.least, step.most <= 0 ? start.most : type.most};
  }

  Bounds bound(const Term& term) const {
    const Bounds &a = known_[term.a], &b = known_[term.b];
    if (term.op == Op::either) return hull(a, b);
    if (term.op == Op::choose) {
      const Bounds test = read(term.c, false);
      return test.empty() ? nothing : hull(test.most == 1 ? a : nothing, test.least == 0 ? b : nothing);
    }
    if (term.op == Op::recurrence && !a.empty() && (b.empty() || known_[term.c].empty())) return whole_type(term.bits);
    if (a.empty() || b.empty()) return nothing;

    const Bounds x = read(term.a, term.is_signed), y = read(term.b, term.is_signed);
    const unsigned operand_bits = terms_[term.a].bits;
    const auto can_be = [&](int64_t relation) {
      return !narrowed(a, relation, b, operand_bits, term.is_signed).empty();
    };
    const bool is_shift_defined = y.least >= 0 && y.most < term.bits;
    switch (term.op) {
      case Op::constant: return only(term.number);
      case Op::record: return from_record(term);
      case Op::position: return {box_.begin[term.number], box_.end[term.number] - 1};
      case Op::resize: return term.bits <= operand_bits ? a : x;
      case Op::add: return {a.least + b.least, a.most + b.most};
      case Op::subtract: return {a.least - b.most, a.most - b.least};
      case Op::multiply: return product(a, b);
      case Op::divide: return y.least > 0 ? corners(x, y, std::divides<>()) : whole_type(term.bits);
      case Op::remainder: return y.least > 0 ? remainder_of(x, y) : whole_type(term.bits);
      case Op::shift_left:
        return is_shift_defined ? product(a, {Whole{1} << y.least, Whole{1} << y.most}) : whole_type(term.bits);
      case Op::shift_right:
        return is_shift_defined ? corners(x, y, [](Whole v, Whole by) { return v >> by; }) : whole_type(term.bits);
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return bitwise(term.op, read(term.a, true), read(term.b, true), term.bits);
      case Op::least: return {std::min(x.least, y.least), std::min(x.most, y.most)};
      case Op::most: return {std::max(x.least, y.least), std::max(x.most, y.most)};
      case Op::compare: return {can_be(opposite(term.number)) ? 0 : 1, can_be(term.number) ? 1 : 0};
      case Op::narrow: return narrowed(a, term.number, b, operand_bits, term.is_signed);
      case Op::when: return a;
      case Op::recurrence: return recurrence(term);
      default: return whole_type(term.bits);
    }
  }

  std::span<const Term> terms_;
  std::span<const std::byte> record_;
  const Box& box_;
  std::vector<Bounds> known_;
};

}  // namespace

Bounds Bounds::read_as(unsigned bits, bool is_signed) const {
  if (empty()) return *this;
  const Bounds type = whole_type(bits, is_signed);
  const Whole turns = (least - type.least) >> bits << bits;
  return most - turns <= type.most ? Bounds{least - turns, most - turns} : type;
}

std::vector<Bounds> bound_terms(std::span<const Term> terms, std::span<const uint64_t> record, const Box& box) {
  return Bounder(terms, record, box).run();
}

}  // namespace weft::compiler
