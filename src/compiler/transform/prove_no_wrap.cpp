#include "compiler/transform/prove_no_wrap.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Operator.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/analysis/value_ranges.h"
#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/isolate_kernel.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// A loop counter needs one round for its upper bound, one for its increment and one for its lower bound.
constexpr unsigned loop_round_count = 3;

/// The integers of a magnitude below `limit`.
ConstantRange make_symmetric_range(unsigned bits, uint64_t limit) {
  const APInt end(bits, limit);
  return ConstantRange::getNonEmpty(1 - end, end);
}

bool may_gain_flag(const Instruction& instruction) {
  return isa<BinaryOperator>(instruction) && isa<OverflowingBinaryOperator>(instruction) &&
         !instruction.hasNoSignedWrap() && instruction.getType()->getIntegerBitWidth() >= 32;
}

class NoWrapProver {
 public:
  NoWrapProver(Function& item, const KernelInfo& kernel, const Facts& facts)
      : kernel_(kernel), facts_(facts), ranges_(item, std::bind_front(&NoWrapProver::get_argument_range, this)) {}

  void prove_from_operands() {
    for (unsigned round = 0; round < (ranges_.has_cycle() ? loop_round_count : 1); ++round) {
      ranges_.refine([&](Instruction& instruction) {
        if (!may_gain_flag(instruction)) return;
        const ConstantRange left = get_operand_range(instruction, 0), right = get_operand_range(instruction, 1);
        if (left.isFullSet() || right.isFullSet()) return;
        instruction.setHasNoSignedWrap(
            ConstantRange::makeGuaranteedNoWrapRegion(cast<BinaryOperator>(instruction).getOpcode(), right,
                                                      OverflowingBinaryOperator::NoSignedWrap)
                .contains(left));
      });
    }
  }

  void prove_from_uses() {
    for (BasicBlock* block : reverse(ranges_.get_reverse_post_order())) {
      for (Instruction& instruction : reverse(*block)) {
        const bool is_sum = is_contained({Instruction::Add, Instruction::Sub}, instruction.getOpcode());
        if (!(is_sum || isa<SExtInst, ZExtInst>(instruction)) ||
            !(instruction.getType()->isIntegerTy(32) || instruction.getType()->isIntegerTy(64))) {
          continue;
        }
        ConstantRange demanded = ConstantRange::getEmpty(instruction.getType()->getIntegerBitWidth());
        for (const Use& use : instruction.uses()) {
          demanded = demanded.unionWith(get_demanded_range(use), ConstantRange::Signed);
          if (demanded.isFullSet()) break;
        }
        if (demanded.isFullSet()) continue;
        if (may_gain_flag(instruction) && !may_wrap_into(instruction, demanded)) instruction.setHasNoSignedWrap(true);
        demanded_.try_emplace(&instruction, demanded);
      }
    }
  }

 private:
  std::optional<ConstantRange> get_argument_range(const LoadInst& load) const {
    const std::optional<uint64_t> offset = record_offset(&load);
    const auto is_loaded = [&](const ArgInfo& argument) {
      return offset == record_offset_of(argument) && is_int_argument(argument);
    };
    if (!facts_.traits.small_integers || !offset || !load.getType()->isIntegerTy(32) ||
        none_of(kernel_.args, is_loaded)) {
      return {};
    }
    return make_symmetric_range(32, small_integer_limit);
  }

  ConstantRange get_operand_range(const Instruction& instruction, unsigned index) const {
    return ranges_.get_range(instruction.getOperand(index), instruction.getParent());
  }

  bool is_in_small_object(const GetElementPtrInst& address) const {
    return address.isInBounds() && address.getType()->isPointerTy() &&
           (is_contained({WEFT_LOCAL, WEFT_PRIVATE}, address.getAddressSpace()) ||
            (facts_.traits.small_buffers && argument_behind(&address, kernel_)));
  }

  /// With a value outside this range, the user computes no valid address.
  ConstantRange get_demanded_range(const Use& use) const {
    const unsigned bits = use->getType()->getIntegerBitWidth();
    const auto* user = cast<Instruction>(use.getUser());
    if (const auto* address = dyn_cast<GetElementPtrInst>(user); address && is_in_small_object(*address)) {
      const uint64_t stride =
          std::next(gep_type_begin(address), use.getOperandNo() - 1).getSequentialElementStride(user->getDataLayout());
      if (stride != 0) return make_symmetric_range(bits, small_limit / stride + 1);
    }
    const auto result = demanded_.find(user);
    if (result == demanded_.end()) return ConstantRange::getFull(bits);
    const ConstantRange& demanded = result->second;
    if (const auto* extension = dyn_cast<CastInst>(user)) {
      return ConstantRange::getFull(bits)
          .castOp(extension->getOpcode(), demanded.getBitWidth())
          .intersectWith(demanded, ConstantRange::Signed)
          .truncate(bits);
    }
    const ConstantRange other = get_operand_range(*user, 1 - use.getOperandNo());
    if (user->getOpcode() == Instruction::Add) return demanded.sub(other);
    return use.getOperandNo() == 0 ? demanded.add(other) : other.sub(demanded);
  }

  /// Whether a sum or difference that has overflowed can lie in `range`.
  bool may_wrap_into(const Instruction& sum, const ConstantRange& range) const {
    const unsigned bits = range.getBitWidth(), wide_bits = 2 * bits;
    const ConstantRange exact = get_operand_range(sum, 0).signExtend(wide_bits).binaryOp(
        cast<BinaryOperator>(sum).getOpcode(), get_operand_range(sum, 1).signExtend(wide_bits));
    const APInt modulus = APInt::getOneBitSet(wide_bits, bits);
    return any_of(std::array{modulus, -modulus}, [&](const APInt& correction) {
      return !exact.subtract(correction).intersectWith(range.signExtend(wide_bits)).isEmptySet();
    });
  }

  const KernelInfo& kernel_;
  const Facts& facts_;
  ValueRanges ranges_;
  DenseMap<const Instruction*, ConstantRange> demanded_;  // Only for extensions, sums and differences.
};

}  // namespace

void prove_no_wrap(Function& item, const KernelInfo& kernel, const Facts& facts) {
  NoWrapProver prover(item, kernel, facts);
  prover.prove_from_operands();
  prover.prove_from_uses();
}

}  // namespace weft::compiler
