#include "compiler/analysis/locality.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <cmath>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned widest_index = 16;  // Bits.
/// An unknown integer that scales a coordinate is likely to be a size.
constexpr double usual_size = 1024;

ConstantRange range_of(const Value* value, const DataLayout& layout) {
  if (const auto* extension = dyn_cast<CastInst>(value); isa_and_nonnull<ZExtInst, SExtInst>(extension)) {
    return range_of(extension->getOperand(0), layout)
        .castOp(extension->getOpcode(), value->getType()->getIntegerBitWidth());
  }
  if (const auto* bound = dyn_cast<MinMaxIntrinsic>(value); bound && isa<ConstantInt>(bound->getRHS())) {
    return ConstantRange::intrinsic(bound->getIntrinsicID(),
                                    {range_of(bound->getLHS(), layout), range_of(bound->getRHS(), layout)});
  }
  return computeConstantRange(value, true)
      .intersectWith(ConstantRange::fromKnownBits(computeKnownBits(value, layout), true), ConstantRange::Signed);
}

class DriftGuesser {
 public:
  explicit DriftGuesser(const Lanes& lanes) : lanes_(lanes) {}

  /// NaN where there is no guess.
  double of(const Value* value) {
    const Shape& shape = lanes_.along(value);
    if (shape.is_uniform()) return 0;
    if (shape.is_linear()) return shape.has_stride(shape.offset(1)) ? std::abs(shape.offset(1)) : NAN;
    const auto* step = dyn_cast<Instruction>(value);
    return step && --budget_ >= 0 ? derive(*step) : NAN;
  }

 private:
  static double larger(double a, double b) { return std::isunordered(a, b) ? NAN : std::max(a, b); }

  double factor(const Value* value) const {
    const APInt* whole = nullptr;
    const APFloat* real = nullptr;
    if (match(value, m_APInt(whole))) return std::abs(whole->signedRoundToDouble());
    if (match(value, m_APFloat(real))) return std::abs(real->convertToDouble());
    return !lanes_.along(value).is_uniform() ? NAN : value->getType()->isIntegerTy() ? usual_size : 1;
  }

  double product(const Value* a, const Value* b) {
    return lanes_.along(a).is_uniform() ? of(b) * factor(a) : of(a) * factor(b);
  }

  double derive(const Instruction& step) {
    const auto operand = [&](unsigned index) { return step.getOperand(index); };
    const auto shift = [&] { return isa<Constant>(operand(1)) ? std::exp2(factor(operand(1))) : NAN; };
    if (isa<FreezeInst>(step) || (step.isCast() && !isa<BitCastInst>(step))) return of(operand(0));
    if (match(&step, m_AddLike(m_Value(), m_Value()))) return of(operand(0)) + of(operand(1));
    switch (step.getOpcode()) {
      case Instruction::FAdd:
      case Instruction::Sub:
      case Instruction::FSub: return of(operand(0)) + of(operand(1));
      case Instruction::Mul:
      case Instruction::FMul: return product(operand(0), operand(1));
      case Instruction::SDiv:
      case Instruction::UDiv:
      case Instruction::FDiv: return of(operand(0)) / factor(operand(1));
      case Instruction::Shl: return of(operand(0)) * shift();
      case Instruction::LShr:
      case Instruction::AShr: return of(operand(0)) / shift();
      case Instruction::Select: return larger(of(operand(1)), of(operand(2)));
      case Instruction::GetElementPtr: return address(cast<GetElementPtrInst>(step));
      case Instruction::Call: return intrinsic(cast<CallInst>(step));
      default: return NAN;
    }
  }

  double address(const GetElementPtrInst& gep) {
    double drift = of(gep.getPointerOperand());
    for (auto index = gep_type_begin(gep); index != gep_type_end(gep); ++index) {
      if (index.isStruct()) continue;
      drift += of(index.getOperand()) * static_cast<double>(index.getSequentialElementStride(gep.getDataLayout()));
    }
    return drift;
  }

  double intrinsic(const CallInst& call) {
    const auto operand = [&](unsigned index) { return call.getOperand(index); };
    switch (call.getIntrinsicID()) {
      case Intrinsic::fma: return product(operand(0), operand(1)) + of(operand(2));
      case Intrinsic::smin:
      case Intrinsic::smax:
      case Intrinsic::umin:
      case Intrinsic::umax:
      case Intrinsic::minnum:
      case Intrinsic::maxnum: return larger(of(operand(0)), of(operand(1)));
      case Intrinsic::floor:
      case Intrinsic::ceil:
      case Intrinsic::rint:
      case Intrinsic::roundeven:
      case Intrinsic::trunc: return of(operand(0));
      default: return NAN;
    }
  }

  const Lanes& lanes_;
  int budget_ = 96;
};

}  // namespace

std::optional<Table> find_table(Value* pointer, const Lanes& lanes, const DataLayout& layout) {
  AddressSum sum = address_sum(pointer, layout, lanes.tile().small_objects,
                               [&](const Value* step) { return !lanes.along(step).is_uniform(); });
  if (!sum.modular || !lanes.along(sum.root).is_uniform()) return {};
  Table table{.start = {.root = sum.root, .constant = sum.constant, .modular = true}};
  bool is_bounded = true;
  for (const auto& [value, factor] : sum.terms) {
    const bool is_uniform = lanes.along(value).is_uniform();
    (is_uniform ? table.start.terms : table.varying).emplace_back(value, factor);
    if (is_uniform) continue;
    const ConstantRange range = range_of(value, layout);
    is_bounded &= !range.isEmptySet() && range.getMinSignedBits() <= widest_index;
    if (!is_bounded) continue;
    const int64_t low = range.getSignedMin().getSExtValue(), high = range.getSignedMax().getSExtValue();
    table.least += factor * (factor < 0 ? high : low);
    table.reach += std::abs(factor) * (high - low);
  }
  table.start.constant += table.least;
  const auto* variable = dyn_cast<GlobalVariable>(sum.root);
  const int64_t size = variable ? static_cast<int64_t>(layout.getTypeAllocSize(variable->getValueType())) : 0;
  if (size != 0 && (!is_bounded || size <= table.reach)) {
    return Table{.start = {.root = sum.root},
                 .varying = sum.terms,
                 .least = -sum.constant,
                 .reach = size,
                 .is_whole_object = true};
  }
  return is_bounded ? std::optional(table) : std::nullopt;
}

std::optional<double> likely_drift(const Value* value, const Lanes& lanes) {
  const double drift = DriftGuesser(lanes).of(value);
  return std::isfinite(drift) ? std::optional(drift) : std::nullopt;
}

}  // namespace weft::compiler
