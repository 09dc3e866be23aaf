#include "compiler/frontend/check_support.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <format>

#include "abi/query.h"
#include "compiler/frontend/portable_ir.h"

namespace weft::compiler {
namespace {

using namespace llvm;

constexpr size_t max_error_count = 20;  // As for Clang's own errors.

/// Whether every target runs the intrinsic, or the pipelines remove it.
bool is_supported_intrinsic(const IntrinsicInst& call) {
  if (isa<BinaryOpIntrinsic, MinMaxIntrinsic, CmpIntrinsic, MemIntrinsic, DbgInfoIntrinsic>(call)) return true;
  switch (call.getIntrinsicID()) {
    case Intrinsic::abs:
    case Intrinsic::assume:
    case Intrinsic::bitreverse:
    case Intrinsic::bswap:
    case Intrinsic::ceil:
    case Intrinsic::copysign:
    case Intrinsic::ctlz:
    case Intrinsic::ctpop:
    case Intrinsic::cttz:
    case Intrinsic::debugtrap:
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability:
    case Intrinsic::experimental_noalias_scope_decl:
    case Intrinsic::fabs:
    case Intrinsic::floor:
    case Intrinsic::fma:
    case Intrinsic::fmuladd:
    case Intrinsic::fshl:
    case Intrinsic::fshr:
    case Intrinsic::invariant_start:
    case Intrinsic::is_fpclass:
    case Intrinsic::lifetime_end:
    case Intrinsic::lifetime_start:
    case Intrinsic::ptrmask:
    case Intrinsic::rint:
    case Intrinsic::roundeven:
    case Intrinsic::sqrt:
    case Intrinsic::trap:
    case Intrinsic::trunc:
    case Intrinsic::vector_reduce_add:
    case Intrinsic::vector_reduce_and:
    case Intrinsic::vector_reduce_mul:
    case Intrinsic::vector_reduce_or:
    case Intrinsic::vector_reduce_smax:
    case Intrinsic::vector_reduce_smin:
    case Intrinsic::vector_reduce_umax:
    case Intrinsic::vector_reduce_umin:
    case Intrinsic::vector_reduce_xor: return true;
    default: return false;
  }
}

// Each of the following names what is unsupported, or returns an empty string.

std::string describe_unsupported_type(const Type* type) {
  type = type->getScalarType();
  if (type->isBFloatTy()) return "the type __bf16";
  if (type->isFloatingPointTy() && type->getScalarSizeInBits() > 64) return "a floating-point type wider than double";
  if (type->isPointerTy() && type->getPointerAddressSpace() > WEFT_GENERIC) {
    return std::format("the address space {}", type->getPointerAddressSpace());
  }
  return "";
}

std::string describe_unsupported_atomic(const Instruction& atomic, Type* type, Align alignment) {
  const uint64_t size = atomic.getDataLayout().getTypeStoreSize(type);
  if (isPowerOf2_64(size) && size <= sizeof(uint64_t) && alignment >= size) return "";
  return std::format("an atomic operation on {} bytes with an alignment of {}", size, alignment.value());
}

std::string describe_unsupported_operation(const Instruction& instruction) {
  if (const auto* call = dyn_cast<CallBase>(&instruction); call != nullptr && call->isInlineAsm()) {
    return "inline assembly";
  }
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction); call != nullptr && !is_supported_intrinsic(*call)) {
    return std::format("the compiler built-in '{}'", call->getCalledFunction()->getName().str());
  }
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction); variable != nullptr && !variable->isStaticAlloca()) {
    return "dynamic stack allocation (alloca)";
  }
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    return describe_unsupported_atomic(*update, update->getType(), update->getAlign());
  }
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    return describe_unsupported_atomic(*exchange, exchange->getNewValOperand()->getType(), exchange->getAlign());
  }
  if (isa<LoadInst, StoreInst>(instruction) && instruction.isAtomic()) {
    return describe_unsupported_atomic(instruction, getLoadStoreType(&instruction),
                                       getLoadStoreAlignment(&instruction));
  }
  if (isa<VAArgInst>(instruction)) return "a variable argument list";
  if (isa<IndirectBrInst>(instruction)) return "a computed goto";
  return "";
}

std::string describe_unsupported_instruction(const Instruction& instruction) {
  for (const Value* operand : instruction.operand_values()) {
    if (isa<BlockAddress>(operand->stripPointerCasts())) return "the address of a label";
    if (std::string feature = describe_unsupported_type(operand->getType()); !feature.empty()) return feature;
  }
  if (std::string feature = describe_unsupported_type(instruction.getType()); !feature.empty()) return feature;
  return describe_unsupported_operation(instruction);
}

}  // namespace

void check_instructions(const llvm::Module& module, BuildLog& log) {
  size_t error_count = 0;
  for (const Function& function : module) {
    SmallVector<std::string> logged_features;
    for (const Instruction& instruction : instructions(function)) {
      const std::string feature = describe_unsupported_instruction(instruction);
      if (feature.empty() || is_contained(logged_features, feature)) continue;
      log.add_error_at(format_location(instruction), name_for_log(function), " uses ", feature,
                       ", which is not supported");
      if (++error_count == max_error_count) return;
      logged_features.push_back(feature);
    }
  }
}

void check_device_support(const KernelInfo& kernel, const Language& language, const std::string& location,
                          BuildLog& log) {
  const size_t size = kernel.required_sub_group_size;
  if (size != 0 && !is_contained(language.sub_group_sizes, size)) {
    log.add_error_at(location, std::format("the kernel '{}' requires sub-groups of {}, and the device's sizes are {:n}",
                                           kernel.name, size, language.sub_group_sizes));
  }
  if (kernel.enqueues && !kernel.hidden && !is_contained(language.features, "__opencl_c_device_enqueue")) {
    log.add_error_at(location, "the kernel '", kernel.name, "' uses device-side enqueue, which the device lacks");
  }
}

}  // namespace weft::compiler
