#include "compiler/analysis/likely_stride.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

using Stride = std::optional<int64_t>;

/// A divisor below this changes the quotient within too many tiles.
constexpr uint64_t large_divisor = 64;

class Guesser {
 public:
  explicit Guesser(const Lanes& lanes) : lanes_(lanes) {}

  Stride of(const Value* value) {
    const Shape& shape = lanes_.along(value);
    if (shape.is_linear())
      return shape.is_uniform() || shape.has_stride(shape.offset(1)) ? Stride(shape.offset(1)) : Stride();
    const auto* step = dyn_cast<Instruction>(value);
    if (!step || --budget_ < 0) return {};
    const Stride stride = derive(*step);
    return stride && std::abs(*stride) < (1 << 24) ? stride : Stride();
  }

 private:
  static Stride sum(Stride a, Stride b, int64_t factor) { return a && b ? Stride(*a + factor * *b) : Stride(); }

  /// Of two alternatives, the one that moves is the usual one.
  static Stride either(Stride a, Stride b) { return a == 0 ? b : b == 0 || a == b ? a : Stride(); }

  bool is_large(const Value* divisor) const {
    const APInt* constant = nullptr;
    return match(divisor, m_APInt(constant)) ? constant->uge(large_divisor - 1) : lanes_.along(divisor).is_uniform();
  }

  Stride derive(const Instruction& step) {
    const auto operand = [&](unsigned index) { return step.getOperand(index); };
    const APInt* constant = nullptr;
    const bool by_constant = step.isBinaryOp() && match(operand(1), m_APInt(constant)) && constant->isSignedIntN(24);
    if (isa<FreezeInst>(step) || (step.isCast() && !isa<BitCastInst>(step))) return of(operand(0));
    if (match(&step, m_AddLike(m_Value(), m_Value()))) return sum(of(operand(0)), of(operand(1)), 1);
    switch (step.getOpcode()) {
      case Instruction::FAdd: return sum(of(operand(0)), of(operand(1)), 1);
      case Instruction::Sub:
      case Instruction::FSub: return sum(of(operand(0)), of(operand(1)), -1);
      case Instruction::Mul:
        if (by_constant) return sum(0, of(operand(0)), constant->getSExtValue());
        return of(operand(0)) == 0 && of(operand(1)) == 0 ? Stride(0) : Stride();
      case Instruction::Shl:
        return by_constant && constant->ult(24) ? sum(0, of(operand(0)), 1 << constant->getZExtValue()) : Stride();
      case Instruction::And:
        return by_constant && constant->isMask() && is_large(operand(1)) ? of(operand(0)) : Stride();
      case Instruction::SRem:
      case Instruction::URem: return is_large(operand(1)) ? of(operand(0)) : Stride();
      case Instruction::SDiv:
      case Instruction::UDiv: return is_large(operand(1)) && of(operand(0)) ? Stride(0) : Stride();
      case Instruction::Select: return either(of(operand(1)), of(operand(2)));
      case Instruction::PHI: return merged(cast<PHINode>(step));
      case Instruction::GetElementPtr: return address(cast<GetElementPtrInst>(step));
      case Instruction::Call: return intrinsic(cast<CallInst>(step));
      default: return {};
    }
  }

  /// Neighbours tend to take the same way, and to leave a loop together. A loop keeps the stride that enters it.
  Stride merged(const PHINode& phi) {
    if (!lanes_.tile().guesses_boldly) return {};
    const Loop* loop = lanes_.loops().getLoopFor(phi.getParent());
    const bool is_header = loop && loop->getHeader() == phi.getParent();
    Stride stride = 0;
    for (const auto [value, from] : zip(phi.incoming_values(), phi.blocks())) {
      if (!is_header || !loop->contains(from)) stride = either(stride, of(value));
    }
    // A loop that mirrors an index until it is in range may have turned it either way, and forwards is usual.
    return stride && phi.getNumIncomingValues() == 1 ? std::abs(*stride) : stride;
  }

  Stride address(const GetElementPtrInst& gep) {
    Stride stride = of(gep.getPointerOperand());
    for (auto index = gep_type_begin(gep); index != gep_type_end(gep); ++index) {
      if (index.isStruct()) continue;
      stride = sum(stride, of(index.getOperand()),
                   static_cast<int64_t>(index.getSequentialElementStride(gep.getDataLayout())));
    }
    return stride;
  }

  Stride intrinsic(const CallInst& call) {
    const Intrinsic::ID id = call.getIntrinsicID();
    if (isa<MinMaxIntrinsic>(call) || id == Intrinsic::minnum || id == Intrinsic::maxnum) {
      return either(of(call.getOperand(0)), of(call.getOperand(1)));
    }
    if (id == Intrinsic::usub_sat) return sum(of(call.getOperand(0)), of(call.getOperand(1)), -1);
    const bool keeps =
        is_contained({Intrinsic::abs, Intrinsic::floor, Intrinsic::rint, Intrinsic::roundeven, Intrinsic::trunc}, id);
    return keeps ? of(call.getOperand(0)) : Stride();
  }

  const Lanes& lanes_;
  int budget_ = 64;
};

}  // namespace

std::optional<int64_t> likely_stride(const Value* value, const Lanes& lanes) { return Guesser(lanes).of(value); }

}  // namespace weft::compiler
