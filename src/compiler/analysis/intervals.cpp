// Sums and products are bounded as whole numbers, which agree with the IR's modulo the type's size. Wherever the
// IR depends on more than that, the interval is first required to fit the type.

#include "compiler/analysis/intervals.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

namespace weft::compiler {

using namespace llvm;

namespace {

bool depends_on(const Value* value, function_ref<bool(const Value*)> is_source, unsigned depth = 16) {
  const auto* step = dyn_cast<Instruction>(value);
  if (!step) return is_source(value);
  if (depth == 0 || !is_movable(*step)) return true;
  return any_of(step->operand_values(),
                [&](const Value* operand) { return depends_on(operand, is_source, depth - 1); });
}

}  // namespace

Intervals::Intervals(IRBuilder<>& builder, Function& region, const Tile& tile, Value* length,
                     ScalarEvolution& evolution, Evaluator evaluate)
    : b_(builder), evolution_(evolution), evaluate_(std::move(evaluate)) {
  extents_[param(region, tile.lane_axis)] = b_.CreateSub(b_.CreateZExt(length, b_.getInt64Ty()), b_.getInt64(1));
  if (tile.rows > 1) extents_[param(region, tile.row_axis)] = b_.getInt64(tile.rows - 1);
  extents_[param(region, Param::slot)] = nullptr;
}

Value* Intervals::both(Value* a, Value* b) {
  if (a == b_.getTrue() || a == b) return b;
  return b == b_.getTrue() ? a : b_.CreateAnd(a, b);
}

Value* Intervals::extreme(bool smaller, Value* a, Value* b) {
  return a == b ? a : b_.CreateSelect(smaller ? b_.CreateICmpSLT(a, b) : b_.CreateICmpSGT(a, b), a, b);
}

std::optional<Interval> Intervals::bound(const SCEV* expression) {
  if (const auto found = known_.find(expression); found != known_.end()) return found->second;
  if (!expression->getType()->isIntegerTy() || expression->getType()->getIntegerBitWidth() > 64) return {};
  std::optional<Interval> interval = derive(expression);
  if (const ConstantRange range = evolution_.getSignedRange(expression); !interval && range.getMinSignedBits() <= 17) {
    interval = {b_.getInt64(range.getSignedMin().getSExtValue()), b_.getInt64(range.getSignedMax().getSExtValue()),
                b_.getTrue()};
  }
  return known_[expression] = interval;
}

/// Within the type, and within 32 bits so that no arithmetic on the bounds overflows.
std::optional<Interval> Intervals::fitted(const SCEV* expression) {
  std::optional<Interval> interval = bound(expression);
  if (!interval) return {};
  return within(*interval, std::min(expression->getType()->getIntegerBitWidth(), 32U));
}

Interval Intervals::within(Interval interval, unsigned bits) {
  interval.valid = both(interval.valid, both(b_.CreateICmpSGE(interval.least, b_.getInt64(minIntN(bits))),
                                             b_.CreateICmpSLE(interval.most, b_.getInt64(maxIntN(bits)))));
  return interval;
}

std::optional<Interval> Intervals::natural(const SCEV* expression) {
  std::optional<Interval> interval = fitted(expression);
  if (interval) interval->valid = both(interval->valid, b_.CreateIsNotNeg(interval->least));
  return interval;
}

std::optional<Interval> Intervals::leaf(Value* value) {
  Value* extent = extents_.lookup(value);
  if (!extent && value != shared_load_ &&
      depends_on(value, [&](const Value* source) { return extents_.contains(source); }))
    return {};
  Value* first = evaluate_(value);
  if (!first) return {};
  first = b_.CreateSExt(isa<ConstantInt, Argument>(first) ? first : b_.CreateFreeze(first), b_.getInt64Ty());
  const Interval start{first, first, b_.getTrue()};
  return Interval{first, extent ? b_.CreateAdd(first, extent) : first, within(start, 32).valid};
}

Interval Intervals::sum(const Interval& a, const Interval& b) {
  return {b_.CreateAdd(a.least, b.least), b_.CreateAdd(a.most, b.most), both(a.valid, b.valid)};
}

Interval Intervals::product(const Interval& a, const Interval& b) {
  Value *least = nullptr, *most = nullptr;
  if (const auto* factor = dyn_cast<ConstantInt>(a.least); factor && a.least == a.most) {
    least = b_.CreateMul(factor->isNegative() ? b.most : b.least, a.least);
    most = b_.CreateMul(factor->isNegative() ? b.least : b.most, a.least);
  } else {
    for (Value* corner : {b_.CreateMul(a.least, b.least), b_.CreateMul(a.least, b.most), b_.CreateMul(a.most, b.least),
                          b_.CreateMul(a.most, b.most)}) {
      least = least ? extreme(true, least, corner) : corner;
      most = most ? extreme(false, most, corner) : corner;
    }
  }
  return within({least, most, both(a.valid, b.valid)}, 32);
}

Interval Intervals::quotient(const Interval& a, const Interval& b) {
  const auto divide = [&](Value* top, Value* bottom) {
    Value* safe = extreme(false, b_.CreateTrunc(bottom, b_.getInt32Ty()), b_.getInt32(1));
    return b_.CreateZExt(b_.CreateUDiv(b_.CreateTrunc(top, b_.getInt32Ty()), safe), b_.getInt64Ty());
  };
  return {divide(a.least, b.most), divide(a.most, b.least), both(both(a.valid, b.valid), b_.CreateIsNotNull(b.least))};
}

std::optional<Interval> Intervals::recurrence(const SCEVAddRecExpr& expression) {
  const SCEV* count = evolution_.getSymbolicMaxBackedgeTakenCount(expression.getLoop());
  if (!expression.isAffine() || isa<SCEVCouldNotCompute>(count)) return {};
  // Any exit bounds the loop, so the first that can be bounded will do.
  std::optional<Interval> turns;
  for (const SCEV* exit : isa<SCEVUMinExpr, SCEVSequentialUMinExpr>(count) ? count->operands() : ArrayRef(count)) {
    if (!turns) turns = natural(exit);
  }
  const auto start = bound(expression.getStart()), step = fitted(expression.getStepRecurrence(evolution_));
  if (!start || !step || !turns) return {};
  return sum(*start, product(*step, {b_.getInt64(0), turns->most, turns->valid}));
}

std::optional<Interval> Intervals::derive(const SCEV* expression) {
  const ArrayRef<const SCEV*> operands = expression->operands();
  const SCEVTypes kind = expression->getSCEVType();
  switch (kind) {
    case scConstant: {
      const APInt& number = cast<SCEVConstant>(expression)->getAPInt();
      if (!number.isSignedIntN(32)) return {};
      return Interval{b_.getInt64(number.getSExtValue()), b_.getInt64(number.getSExtValue()), b_.getTrue()};
    }
    case scUnknown: return leaf(cast<SCEVUnknown>(expression)->getValue());
    case scTruncate: return bound(operands[0]);
    case scSignExtend: return fitted(operands[0]);
    case scZeroExtend: {
      const unsigned bits = operands[0]->getType()->getIntegerBitWidth();
      const auto whole = bits < 32 ? bound(operands[0]) : std::nullopt;
      if (!whole) return bits < 32 ? std::nullopt : natural(operands[0]);
      Value* wraps = b_.CreateICmpNE(b_.CreateAShr(whole->least, bits), b_.CreateAShr(whole->most, bits));
      Value* mask = b_.getInt64(maxUIntN(bits));
      return Interval{b_.CreateSelect(wraps, b_.getInt64(0), b_.CreateAnd(whole->least, mask)),
                      b_.CreateSelect(wraps, mask, b_.CreateAnd(whole->most, mask)), whole->valid};
    }
    case scUDivExpr: {
      const auto top = natural(operands[0]), bottom = natural(operands[1]);
      return top && bottom ? std::optional(quotient(*top, *bottom)) : std::nullopt;
    }
    case scAddRecExpr: return recurrence(*cast<SCEVAddRecExpr>(expression));
    case scAddExpr:
    case scMulExpr:
    case scSMinExpr:
    case scSMaxExpr:
    case scUMinExpr:
    case scUMaxExpr: break;
    default: return {};
  }
  std::optional<Interval> all;
  for (const SCEV* operand : operands) {
    const auto next = kind == scAddExpr                          ? bound(operand)
                      : kind == scUMinExpr || kind == scUMaxExpr ? natural(operand)
                                                                 : fitted(operand);
    if (!next) return {};
    const bool smaller = kind == scSMinExpr || kind == scUMinExpr;
    if (!all) {
      all = next;
    } else if (kind == scAddExpr) {
      all = sum(*all, *next);
    } else if (kind == scMulExpr) {
      all = product(*all, *next);
    } else {
      all = {extreme(smaller, all->least, next->least), extreme(smaller, all->most, next->most),
             both(all->valid, next->valid)};
    }
  }
  return all;
}

Value* Intervals::always(CmpInst::Predicate predicate, Value* left, Value* right) {
  const auto side = [&](Value* value) {
    return ICmpInst::isUnsigned(predicate) ? natural(evolution_.getSCEV(value)) : of(value);
  };
  const auto a = side(left), b = side(right);
  if (!a || !b || predicate == ICmpInst::ICMP_EQ) return nullptr;
  Value* holds = nullptr;
  if (predicate == ICmpInst::ICMP_NE) {
    holds = b_.CreateOr(b_.CreateICmpSLT(a->most, b->least), b_.CreateICmpSGT(a->least, b->most));
  } else if (ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate)) {
    holds = b_.CreateICmp(ICmpInst::getSignedPredicate(predicate), a->most, b->least);
  } else {
    holds = b_.CreateICmp(ICmpInst::getSignedPredicate(predicate), a->least, b->most);
  }
  return both(both(a->valid, b->valid), holds);
}

Value* Intervals::same_quotient(Value* dividend, Value* divisor) {
  const auto top = natural(evolution_.getSCEV(dividend)), bottom = natural(evolution_.getSCEV(divisor));
  if (!top || !bottom) return nullptr;
  const Interval result = quotient(*top, *bottom);
  return both(result.valid, b_.CreateICmpEQ(result.least, result.most));
}

}  // namespace weft::compiler
