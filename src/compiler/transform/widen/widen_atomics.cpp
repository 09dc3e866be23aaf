// The part of BlockWidener that combines the lanes' atomic operations on one address.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "abi/query.h"
#include "compiler/transform/widen/block_widener.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// The reduction that combines operands of an integer operation, where their order cannot matter.
Intrinsic::ID reduction_for(AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub: return Intrinsic::vector_reduce_add;
    case AtomicRMWInst::And: return Intrinsic::vector_reduce_and;
    case AtomicRMWInst::Or: return Intrinsic::vector_reduce_or;
    case AtomicRMWInst::Xor: return Intrinsic::vector_reduce_xor;
    case AtomicRMWInst::Max: return Intrinsic::vector_reduce_smax;
    case AtomicRMWInst::Min: return Intrinsic::vector_reduce_smin;
    case AtomicRMWInst::UMax: return Intrinsic::vector_reduce_umax;
    case AtomicRMWInst::UMin: return Intrinsic::vector_reduce_umin;
    default: return Intrinsic::not_intrinsic;
  }
}

/// In each lane, the sum of the lanes before it.
Value* exclusive_sums(WideBuilder& builder, Value* terms) {
  const unsigned lanes = builder.lanes();
  Value* sums = terms;
  for (unsigned distance = 1; distance < lanes; distance *= 2) {
    Value* zero = Constant::getNullValue(terms->getType());
    sums = builder.CreateAdd(sums,
                             builder.CreateShuffleVector(zero, sums, createSequentialMask(lanes - distance, lanes, 0)));
  }
  return builder.CreateSub(sums, terms);
}

}  // namespace

Value* BlockWidener::vector_atomic(AtomicRMWInst& atomic, unsigned row, Value* mask) {
  Value *pointer = atomic.getPointerOperand(), *operand = atomic.getValOperand();
  Type* type = atomic.getType();
  const Intrinsic::ID reduction = reduction_for(atomic.getOperation());
  const bool adds = reduction == Intrinsic::vector_reduce_add, is_used = !atomic.use_empty();
  Value* unused = PoisonValue::get(b_.wide_type(type));

  if (!lanes_.along(pointer).is_uniform()) {
    const LaneAddresses addresses = addresses_of(pointer, row);
    if (!addresses.index || !addresses.base) return lane_by_lane(atomic, row, mask);
    Value* results = b_.each_lane(
        mask, {{addresses.index, b_.getInt32Ty()}, {values_.base_or_vector(operand, row), type}},
        is_used ? type : b_.getVoidTy(), atomic.getPointerAddressSpace() == WEFT_LOCAL, [&](ArrayRef<Value*> lane) {
          return copy_with(atomic, {b_.CreateGEP(b_.getIntNTy(8 * addresses.scale), addresses.base, lane[0]), lane[1]});
        });
    return is_used ? results : unused;
  }
  if (reduction == Intrinsic::not_intrinsic || (is_used && !adds)) return lane_by_lane(atomic, row, mask);

  Value* terms = b_.blend(mask, values_.vector(operand, row), b_.splat(getReductionIdentity(reduction, type, {})));
  Value* total = nullptr;
  if (adds && lanes_.along(operand).is_uniform()) {
    Value* count = b_.CreateZExtOrTrunc(b_.CreateUnaryIntrinsic(Intrinsic::ctpop, b_.bits(mask)), type);
    total = b_.CreateMul(count, values_.base(operand, row));
  } else {
    total = b_.CreateIntrinsic(type, reduction, terms);
  }
  Value* old = copy_with(atomic, {values_.base(pointer, row), total});
  if (!is_used) return unused;
  return b_.CreateBinOp(atomic.getOperation() == AtomicRMWInst::Add ? Instruction::Add : Instruction::Sub,
                        b_.splat(old), exclusive_sums(b_, terms));
}

}  // namespace weft::compiler
