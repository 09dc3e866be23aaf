// Atomics, fences and barriers.
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

/// Semantics that are not constant get the strongest treatment.
uint32_t semantics_of(Lowering& in, Id id) {
  const auto* known = dyn_cast<ConstantInt>(in.value(id));
  return known != nullptr ? known->getZExtValue() : UINT32_MAX;
}

AtomicOrdering ordering_of(uint32_t semantics, bool reads, bool writes) {
  if ((semantics & spv::MemorySemanticsSequentiallyConsistentMask) != 0) return AtomicOrdering::SequentiallyConsistent;
  const bool both = (semantics & spv::MemorySemanticsAcquireReleaseMask) != 0;
  const bool acquire = reads && (both || (semantics & spv::MemorySemanticsAcquireMask) != 0);
  const bool release = writes && (both || (semantics & spv::MemorySemanticsReleaseMask) != 0);
  if (acquire) return release ? AtomicOrdering::AcquireRelease : AtomicOrdering::Acquire;
  return release ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
}

/// As cl_mem_fence_flags.
Typed fence_flags(Lowering& in, uint32_t semantics) {
  return number(in.builder.getInt32(((semantics & spv::MemorySemanticsWorkgroupMemoryMask) != 0 ? 1 : 0) |
                                    ((semantics & spv::MemorySemanticsCrossWorkgroupMemoryMask) != 0 ? 2 : 0) |
                                    ((semantics & spv::MemorySemanticsImageMemoryMask) != 0 ? 4 : 0)));
}

Typed memory_scope(Lowering& in, Id id) {
  constexpr std::array<uint32_t, 5> opencl_scopes{3, 2, 1, 4, 0};  // By spv::Scope; the first is the widest.
  const auto* known = dyn_cast<ConstantInt>(in.value(id));
  const uint64_t scope = known != nullptr && known->getZExtValue() < opencl_scopes.size() ? known->getZExtValue() : 0;
  return named(in.builder.getInt32(opencl_scopes[scope]), "memory_scope");
}

constexpr auto updates =
    std::to_array<std::pair<spv::Op, AtomicRMWInst::BinOp>>({{spv::OpAtomicExchange, AtomicRMWInst::Xchg},
                                                             {spv::OpAtomicIAdd, AtomicRMWInst::Add},
                                                             {spv::OpAtomicISub, AtomicRMWInst::Sub},
                                                             {spv::OpAtomicIIncrement, AtomicRMWInst::Add},
                                                             {spv::OpAtomicIDecrement, AtomicRMWInst::Sub},
                                                             {spv::OpAtomicSMin, AtomicRMWInst::Min},
                                                             {spv::OpAtomicSMax, AtomicRMWInst::Max},
                                                             {spv::OpAtomicUMin, AtomicRMWInst::UMin},
                                                             {spv::OpAtomicUMax, AtomicRMWInst::UMax},
                                                             {spv::OpAtomicAnd, AtomicRMWInst::And},
                                                             {spv::OpAtomicOr, AtomicRMWInst::Or},
                                                             {spv::OpAtomicXor, AtomicRMWInst::Xor},
                                                             {spv::OpAtomicFAddEXT, AtomicRMWInst::FAdd},
                                                             {spv::OpAtomicFMinEXT, AtomicRMWInst::FMin},
                                                             {spv::OpAtomicFMaxEXT, AtomicRMWInst::FMax}});

}  // namespace

// An atomic's operands are its pointer, its scope and its semantics. Every scope is treated as the widest.
Lowered lower_atomic(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  const auto ordering = [&](bool reads, bool writes) { return ordering_of(semantics_of(in, op[2]), reads, writes); };
  const auto update = [&](AtomicRMWInst::BinOp operation, Value* operand) {
    return builder.CreateAtomicRMW(operation, in.pointer(op[0]), operand, {}, ordering(true, true));
  };
  if (const auto* operation = look_up(updates, op.code)) {
    return update(*operation, op.size() > 3 ? in.value(op[3]) : ConstantInt::get(in.type(op.type), 1));
  }
  switch (op.code) {
    case spv::OpAtomicFlagTestAndSet: return builder.CreateIsNotNull(update(AtomicRMWInst::Xchg, builder.getInt32(1)));
    case spv::OpAtomicLoad: {
      LoadInst* load = builder.CreateLoad(in.type(op.type), in.pointer(op[0]));
      load->setAtomic(ordering(true, false));
      return load;
    }
    case spv::OpAtomicStore:
    case spv::OpAtomicFlagClear:
      builder.CreateStore(op.size() > 3 ? in.value(op[3]) : builder.getInt32(0), in.pointer(op[0]))
          ->setAtomic(ordering(false, true));
      return nullptr;
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicCompareExchangeWeak: {
      const AtomicOrdering failure = ordering_of(semantics_of(in, op[3]), true, false);
      return builder.CreateExtractValue(builder.CreateAtomicCmpXchg(in.pointer(op[0]), in.value(op[5]), in.value(op[4]),
                                                                    {}, ordering(true, true), failure),
                                        0);
    }
    case spv::OpControlBarrier:
      return in.call(group_prefix(in, op[0]) + "barrier", builder.getVoidTy(),
                     {fence_flags(in, semantics_of(in, op[2])), memory_scope(in, op[1])});
    case spv::OpMemoryBarrier: {
      const uint32_t semantics = semantics_of(in, op[1]);
      const AtomicOrdering order = ordering_of(semantics | spv::MemorySemanticsAcquireReleaseMask, true, true);
      return in.call(
          "atomic_work_item_fence", builder.getVoidTy(),
          {fence_flags(in, semantics), named(builder.getInt32(static_cast<uint32_t>(toCABI(order))), "memory_order"),
           memory_scope(in, op[0])});
    }
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
