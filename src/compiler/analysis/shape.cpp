#include "compiler/analysis/shape.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>
#include <optional>

#include "abi/query.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned most_known_bits = 30;
constexpr int64_t offset_limit = int64_t{1} << 30;

uint64_t low_mask(unsigned bits) { return (uint64_t{1} << bits) - 1; }

Shape with_low_bits(Shape shape, unsigned bits, uint64_t value) {
  shape.known_bits = std::min(bits, most_known_bits);
  shape.low = value & low_mask(shape.known_bits);
  return shape;
}

unsigned zero_bits(const Shape& shape) { return std::min<unsigned>(shape.known_bits, std::countr_zero(shape.low)); }

/// The shape whose offsets are `value(lane) - value(0)`, and that is no more certain than either operand.
Shape from_lanes(const Shape& a, const Shape& b, function_ref<int64_t(unsigned)> value) {
  Shape result = Shape::make_uniform();
  result.precision = std::max(a.precision, b.precision);
  result.no_wrap = a.no_wrap && b.no_wrap;
  const size_t count = std::max(a.offsets.size(), b.offsets.size());
  for (unsigned lane = 0; lane < count; ++lane) {
    const int64_t offset = value(lane) - value(0);
    if (std::abs(offset) >= offset_limit) return Shape::make_varying();
    result.offsets.push_back(static_cast<int32_t>(offset));
  }
  if (!all_equal(result.offsets)) return result;
  return result.precision == Shape::low32 ? Shape::make_varying() : Shape::make_uniform();
}

/// The fewest low bits that are known in every lane, while all higher bits are the same in all lanes.
std::optional<unsigned> window_of(const Shape& shape) {
  if (shape.offsets.empty()) return 0;
  if (shape.precision == Shape::low32) return {};
  const auto [least, most] = std::ranges::minmax(shape.offsets);
  for (unsigned bits = 1; bits <= shape.known_bits; ++bits) {
    const auto base = static_cast<int64_t>(shape.low & low_mask(bits));
    if (base + least >= 0 && base + most < int64_t{1} << bits) return bits;
  }
  return {};
}

std::optional<unsigned> common_window(const Shape& a, const Shape& b) {
  const auto first = window_of(a), second = window_of(b);
  if (!first || !second) return {};
  const unsigned bits = std::max(*first, *second);
  return bits <= std::min(a.known_bits, b.known_bits) ? std::optional(bits) : std::nullopt;
}

int64_t low_bits_in(const Shape& shape, unsigned lane, unsigned bits) {
  return static_cast<int64_t>((shape.low + shape.offset(lane)) & low_mask(bits));
}

Shape sum(const Shape& a, const Shape& b, int64_t sign) {
  if (!a.is_linear() || !b.is_linear()) return Shape::make_varying();
  Shape result = from_lanes(a, b, [&](unsigned lane) { return a.offset(lane) + sign * b.offset(lane); });
  return with_low_bits(std::move(result), std::min(a.known_bits, b.known_bits), a.low + sign * b.low);
}

Shape scaled(const Shape& a, int64_t factor) {
  if (!a.offsets.empty() && (factor <= -offset_limit || factor >= offset_limit)) return Shape::make_varying();
  Shape result = from_lanes(a, a, [&](unsigned lane) { return a.offset(lane) * factor; });
  const auto bits = static_cast<uint64_t>(factor);
  return with_low_bits(std::move(result), a.known_bits + std::countr_zero(bits), a.low * bits);
}

Shape product(const Shape& a, const Shape& b) {
  if (!a.is_uniform() || !b.is_uniform()) return Shape::make_varying();
  return with_low_bits(a, zero_bits(a) + zero_bits(b), 0);
}

/// Widening from `bits` bits, where `is_signed` says that a signed overflow cannot matter.
Shape extended(Shape shape, unsigned bits, bool is_signed) {
  shape = with_low_bits(shape, std::min<unsigned>(shape.known_bits, bits - 1), shape.low);
  if (!window_of(shape)) {
    if (bits != 32) return Shape::make_varying();
    shape.precision = is_signed && shape.no_wrap ? Shape::assumed : Shape::low32;
  }
  shape.no_wrap = true;
  return shape;
}

Shape truncated(Shape shape, bool no_signed_wrap) {
  shape.no_wrap &= no_signed_wrap && shape.precision != Shape::low32;
  shape.precision = Shape::exact;
  return shape;
}

Shape bitwise(unsigned opcode, const Shape& a, const Shape& b, const Value* right) {
  const auto apply = [opcode](int64_t p, int64_t q) {
    return opcode == Instruction::And ? p & q : opcode == Instruction::Or ? p | q : p ^ q;
  };
  Shape result = Shape::make_varying();
  const APInt* constant = nullptr;
  const bool is_mask = opcode == Instruction::And && match(right, m_APInt(constant));
  if (const auto bits = common_window(a, b)) {
    result = from_lanes(a, b, [&](unsigned l) { return apply(low_bits_in(a, l, *bits), low_bits_in(b, l, *bits)); });
  } else if (is_mask && constant->getActiveBits() <= a.known_bits) {
    result = from_lanes(truncated(a, true), b, [&](unsigned l) { return low_bits_in(a, l, a.known_bits) & b.low; });
  } else if (is_mask && constant->isMask(32)) {
    return extended(truncated(a, false), 32, false);
  }
  unsigned bits = std::min(a.known_bits, b.known_bits);
  if (is_mask && constant->getActiveBits() <= bits) bits = most_known_bits;
  if (opcode == Instruction::And) bits = std::max({bits, zero_bits(a), zero_bits(b)});
  return with_low_bits(std::move(result), bits, apply(a.low, b.low));
}

Shape shifted_right(const Shape& a, unsigned amount) {
  const auto bits = window_of(a);
  if (!bits) return Shape::make_varying();
  Shape result = from_lanes(a, a, [&](unsigned lane) { return low_bits_in(a, lane, *bits) >> amount; });
  return amount < a.known_bits ? with_low_bits(std::move(result), a.known_bits - amount, a.low >> amount) : result;
}

/// A divisor that is a multiple of the window gives all lanes one quotient.
Shape divided(const Shape& a, const Shape& divisor, bool remainder) {
  const auto bits = window_of(a);
  if (!bits || !divisor.is_uniform() || *bits > zero_bits(divisor)) return Shape::make_varying();
  if (!remainder) return Shape::make_uniform();
  return with_low_bits(a, std::min<unsigned>(a.known_bits, zero_bits(divisor)), a.low);
}

bool is_uniform_comparison(const ICmpInst& compare, const Shape& a, const Shape& b) {
  if (a.offsets == b.offsets && std::max(a.precision, b.precision) != Shape::low32) {
    if (compare.isEquality() || (compare.isSigned() && a.no_wrap && b.no_wrap)) return true;
  }
  const auto bits = common_window(a, b);
  if (!bits) return a.is_uniform() && b.is_uniform();
  const auto outcome = [&](unsigned lane) -> int64_t {
    return ICmpInst::compare(APInt(64, low_bits_in(a, lane, *bits)), APInt(64, low_bits_in(b, lane, *bits)),
                             compare.getPredicate());
  };
  return from_lanes(a, b, outcome).is_uniform();
}

Shape element_address(const GetElementPtrInst& gep, function_ref<const Shape&(const Value*)> shape_of,
                      bool small_objects) {
  const unsigned space = gep.getAddressSpace();
  const bool index_is_small = gep.isInBounds() && (small_objects || space == WEFT_LOCAL || space == WEFT_PRIVATE);
  Shape result = shape_of(gep.getPointerOperand());
  for (auto step = gep_type_begin(gep); step != gep_type_end(gep); ++step) {
    if (step.isStruct()) continue;
    Shape index = shape_of(step.getOperand());
    const unsigned bits = step.getOperand()->getType()->getScalarSizeInBits();
    if (bits < 64) index = extended(index, bits, true);
    if (index.precision == Shape::low32 && !index_is_small) return Shape::make_varying();
    index.precision = Shape::exact;
    const auto stride = static_cast<int64_t>(step.getSequentialElementStride(gep.getDataLayout()));
    result = sum(result, index.is_linear() ? scaled(index, stride) : index, 1);
  }
  return with_low_bits(std::move(result), 0, 0);
}

Shape binary(const Instruction& instruction, function_ref<const Shape&(const Value*)> shape_of) {
  const Value* right = instruction.getOperand(1);
  const Shape &a = shape_of(instruction.getOperand(0)), &b = shape_of(right);
  const APInt* constant = nullptr;
  const bool by_constant = match(right, m_APInt(constant));
  const bool by_amount = by_constant && constant->ult(std::min(constant->getBitWidth(), 63U));
  const auto arithmetic = [&](Shape result) {
    result.no_wrap &= instruction.hasNoSignedWrap();
    return result;
  };
  switch (instruction.getOpcode()) {
    case Instruction::Add: return arithmetic(sum(a, b, 1));
    case Instruction::Sub: return arithmetic(sum(a, b, -1));
    case Instruction::Mul: return arithmetic(by_constant ? scaled(a, constant->getSExtValue()) : product(a, b));
    case Instruction::Shl:
      return arithmetic(by_amount ? scaled(a, int64_t{1} << constant->getZExtValue())
                                  : product(a, with_low_bits(b, 0, 0)));
    case Instruction::Or:
      if (cast<PossiblyDisjointInst>(instruction).isDisjoint()) return sum(a, b, 1);
      [[fallthrough]];
    case Instruction::Xor:
      if (instruction.getOpcode() == Instruction::Xor && by_constant && constant->isAllOnes()) return sum(b, a, -1);
      [[fallthrough]];
    case Instruction::And: return bitwise(instruction.getOpcode(), a, b, right);
    case Instruction::LShr:
    case Instruction::AShr: return by_amount ? shifted_right(a, constant->getZExtValue()) : Shape::make_varying();
    case Instruction::UDiv: return divided(a, b, false);
    case Instruction::URem: return divided(a, b, true);
    default: return Shape::make_varying();
  }
}

Shape linear_result(const Instruction& instruction, function_ref<const Shape&(const Value*)> shape_of,
                    bool small_objects) {
  Type* type = instruction.getType();
  const auto fits = [](const Type* t) {
    return t->isPointerTy() || (t->isIntegerTy() && t->getIntegerBitWidth() <= 64);
  };
  if (isa<SelectInst>(instruction)) {
    if (!shape_of(instruction.getOperand(0)).is_uniform()) return Shape::make_varying();
    return shape_of(instruction.getOperand(1)).join(shape_of(instruction.getOperand(2)));
  }
  if (!fits(type) || isa<CallInst>(instruction) || !fits(instruction.getOperand(0)->getType())) {
    return Shape::make_varying();
  }
  const Shape& first = shape_of(instruction.getOperand(0));
  const unsigned from_bits = instruction.getOperand(0)->getType()->getScalarSizeInBits();
  switch (instruction.getOpcode()) {
    case Instruction::GetElementPtr:
      return element_address(cast<GetElementPtrInst>(instruction), shape_of, small_objects);
    case Instruction::ICmp:
      return is_uniform_comparison(cast<ICmpInst>(instruction), first, shape_of(instruction.getOperand(1)))
                 ? Shape::make_uniform()
                 : Shape::make_varying();
    case Instruction::SExt: return extended(first, from_bits, true);
    case Instruction::ZExt: return extended(first, from_bits, instruction.hasNonNeg());
    case Instruction::Trunc:
      if (type->getIntegerBitWidth() > 32) return Shape::make_varying();
      return truncated(first, instruction.hasNoSignedWrap());
    case Instruction::Freeze:
    case Instruction::AddrSpaceCast: return first;
    default: return instruction.isBinaryOp() ? binary(instruction, shape_of) : Shape::make_varying();
  }
}

}  // namespace

Shape Shape::make_strided(unsigned count, int32_t stride, unsigned alignment) {
  Shape shape = with_low_bits(make_uniform(), std::countr_zero(alignment), 0);
  for (unsigned lane = 0; count > 1 && stride != 0 && lane < count; ++lane) {
    shape.offsets.push_back(static_cast<int32_t>(lane) * stride);
  }
  return shape;
}

Shape Shape::of_constant(const Value& constant) {
  const auto* integer = dyn_cast<ConstantInt>(&constant);
  if (!integer || !constant.getType()->isIntegerTy()) return make_uniform();
  return with_low_bits(make_uniform(), integer->getBitWidth() - 1, integer->getValue().getRawData()[0]);
}

bool Shape::has_stride(int64_t stride) const {
  return is_linear() && !offsets.empty() && all_of(enumerate(offsets), [&](auto lane) {
           return lane.value() == static_cast<int64_t>(lane.index()) * stride;
         });
}

Shape Shape::join(const Shape& other) const {
  if (kind == unreached) return other;
  if (other.kind == unreached) return *this;
  if (is_varying() || other.is_varying() || offsets != other.offsets) return make_varying();
  Shape both = *this;
  both.precision = std::max(precision, other.precision);
  both.no_wrap &= other.no_wrap;
  const unsigned same_bits = std::countr_zero(low ^ other.low);
  return with_low_bits(std::move(both), std::min<unsigned>(std::min(known_bits, other.known_bits), same_bits), low);
}

Shape shape_of_result(const Instruction& instruction, function_ref<const Shape&(const Value*)> shape_of,
                      bool small_objects) {
  bool uniform = true;
  for (const Value* operand : instruction.operands()) {
    const Shape& shape = shape_of(operand);
    if (shape.is_varying()) return shape;
    uniform &= shape.is_uniform();
  }
  if (instruction.getNumOperands() == 0) return Shape::make_uniform();
  Shape result = linear_result(instruction, shape_of, small_objects);
  if (result.is_varying()) return uniform ? Shape::make_uniform() : Shape::make_varying();
  if (const auto* type = dyn_cast<IntegerType>(instruction.getType())) {
    const unsigned bits = type->getBitWidth();
    if (!all_of(result.offsets, [&](int32_t offset) { return bits > 1 && isIntN(bits, offset); })) {
      return Shape::make_varying();
    }
    result = with_low_bits(result, std::min<unsigned>(result.known_bits, bits - 1), result.low);
  }
  if (window_of(result)) result.no_wrap = true;
  return result;
}

}  // namespace weft::compiler
