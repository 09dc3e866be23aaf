#include "compiler/transform/gpu/convert_by_exponent.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// `high | low`. Where `low` is one byte of a word, that takes a single permutation.
Value* set_low_bits(IRBuilder<>& b, Value* high, Value* low) {
  Value* word = low;
  uint64_t shift = 0;
  const bool is_masked = match(low, m_And(m_Value(word), m_SpecificInt(255)));
  Value* unshifted = nullptr;
  if (match(word, m_LShr(m_Value(unshifted), m_ConstantInt(shift)))) word = unshifted;
  if (shift % 8 != 0 || (!is_masked && shift != 24)) return b.CreateOr(high, low);
  return b.CreateIntrinsic(Intrinsic::nvvm_prmt, {word, high, b.getInt32(0x7650 + shift / 8)});
}

}  // namespace

void convert_by_exponent(Function& entry, Optimiser& optimiser) {
  const auto is_small_conversion = [&](const Instruction& step) {
    return isa<UIToFPInst>(step) && step.getType()->getScalarType()->isFloatTy() &&
           !step.getOperand(0)->getType()->isIntOrIntVectorTy(1) &&
           computeKnownBits(step.getOperand(0), entry.getDataLayout()).countMaxActiveBits() <= 16;
  };
  if (none_of(instructions(entry), is_small_conversion)) return;
  optimiser.run(entry, "scalarizer,instsimplify");
  for (Instruction& conversion : make_early_inc_range(instructions(entry))) {
    if (!is_small_conversion(conversion)) continue;
    IRBuilder<> b(&conversion);
    Value* base = ConstantFP::get(b.getFloatTy(), 0x1p23);
    Value* bits = set_low_bits(b, b.CreateBitCast(base, b.getInt32Ty()),
                               b.CreateZExtOrTrunc(conversion.getOperand(0), b.getInt32Ty()));
    replace(conversion, b.CreateFSub(b.CreateBitCast(bits, b.getFloatTy()), base));
  }
}

}  // namespace weft::compiler
