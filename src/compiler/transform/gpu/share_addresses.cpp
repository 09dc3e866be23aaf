#include "compiler/transform/gpu/share_addresses.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <bit>
#include <map>

#include "compiler/analysis/loop_analyses.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned most_depth = 10, widest_access_bits = 4;

/// An address as a sum, modulo 2^64, of a pointer, multiples of integers, and a constant.
class Sum {
 public:
  /// For each value, and whether it is sign-extended, its factor.
  using Terms = std::map<std::pair<Value*, bool>, uint64_t>;

  Sum(Value* pointer, const DataLayout& layout) : layout_(layout) {
    while (auto* step = dyn_cast<GEPOperator>(pointer)) {
      SmallMapVector<Value*, APInt, 4> indices;
      APInt offset(64, 0);
      if (!step->collectOffset(layout, 64, indices, offset)) break;
      constant += offset.getZExtValue();
      for (const auto& [index, factor] : indices) add(index, factor.getZExtValue(), true, 0);
      pointer = step->getPointerOperand();
    }
    terms[{pointer, true}] = 1;
  }

  /// How many of the address's low bits are 0.
  unsigned zero_bits(ScalarEvolution& evolution) const {
    unsigned bits = std::min<unsigned>(std::countr_zero(constant), widest_access_bits);
    for (const auto& [term, factor] : terms) {
      bits = std::min(bits, std::countr_zero(factor) + evolution.getMinTrailingZeros(evolution.getSCEV(term.first)));
    }
    return bits;
  }

  Terms terms;
  uint64_t constant = 0;

 private:
  /// Whether extending the operation's result is the same as extending its operands.
  static bool is_exact(const Instruction& operation, bool is_signed) {
    if (const auto* bits = dyn_cast<PossiblyDisjointInst>(&operation)) return bits->isDisjoint();
    return isa<OverflowingBinaryOperator>(operation) &&
           (operation.getType()->isIntegerTy(64) ||
            (is_signed ? operation.hasNoSignedWrap() : operation.hasNoUnsignedWrap()));
  }

  void add(Value* value, uint64_t factor, bool is_signed, unsigned depth) {
    const auto extended = [&](const APInt& number) {
      return is_signed ? static_cast<uint64_t>(number.getSExtValue()) : number.getZExtValue();
    };
    const APInt* number = nullptr;
    if (match(value, m_APInt(number))) {
      constant += factor * extended(*number);
      return;
    }
    auto* step = depth < most_depth ? dyn_cast<Instruction>(value) : nullptr;
    const auto operand = [&](unsigned index, uint64_t times) {
      add(step->getOperand(index), factor * times, is_signed, depth + 1);
    };
    if (isa_and_nonnull<ZExtInst>(step) ||
        (isa_and_nonnull<SExtInst>(step) && (is_signed || step->getType()->isIntegerTy(64)))) {
      const auto* source = dyn_cast<Instruction>(step->getOperand(0));
      const bool as_signed = isa<SExtInst>(step) || (step->hasNonNeg() && source && is_exact(*source, true));
      return add(step->getOperand(0), factor, as_signed, depth + 1);
    }
    if (isa_and_nonnull<BinaryOperator>(step) && is_exact(*step, is_signed)) {
      const unsigned opcode = step->getOpcode();
      if (opcode != Instruction::Mul && opcode != Instruction::Shl)
        return operand(0, 1), operand(1, opcode == Instruction::Sub ? -1 : 1);
      if (match(step->getOperand(1), m_APInt(number))) {
        return operand(0, opcode == Instruction::Mul ? extended(*number) : uint64_t{1} << number->getLimitedValue(63));
      }
    }
    terms[{value, is_signed || value->getType()->isIntegerTy(64) || isKnownNonNegative(value, layout_)}] += factor;
  }

  const DataLayout& layout_;
};

}  // namespace

void share_addresses(Function& function) {
  struct Leader {
    Instruction* access;
    uint64_t constant;
  };
  LoopAnalyses analyses(function);
  std::map<Sum::Terms, SmallVector<Leader, 1>> leaders;
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (Instruction& access : *block) {
      if (!isa<LoadInst, StoreInst>(access)) continue;
      Use& pointer = access.getOperandUse(isa<LoadInst>(access) ? 0 : 1);
      const Sum sum(pointer, function.getDataLayout());
      setLoadStoreAlignment(&access,
                            std::max(getLoadStoreAlignment(&access), Align(1U << sum.zero_bits(analyses.evolution))));
      auto& earlier = leaders[sum.terms];
      const Leader* leader = find_if(
          earlier, [&](const Leader& each) { return analyses.dominators.dominates(each.access->getParent(), block); });
      if (leader == earlier.end()) {
        earlier.push_back({&access, sum.constant});
      } else {
        IRBuilder<> builder(&access);
        pointer = builder.CreatePtrAdd(getLoadStorePointerOperand(leader->access),
                                       builder.getInt64(sum.constant - leader->constant));
      }
    }
  }
}

}  // namespace weft::compiler
