// Variables, pointers, loads and stores.
#include <llvm/Analysis/ValueTracking.h>

#include "abi/query.h"
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

/// The memory operands of one pointer.
struct Access {
  Align alignment;
  bool is_volatile = false;
};

/// Reads the operands that begin at `at`, and moves it past them.
Access access_of(Lowering& in, const Op& op, Id pointer, size_t& at) {
  const uint32_t mask = op.at_or(at++, 0);
  Type* type = in.type(in.pointee_of(pointer));
  Access access{.is_volatile = (mask & spv::MemoryAccessVolatileMask) != 0 ||
                               in.reader.decoration(pointer, spv::DecorationVolatile) != nullptr};
  if ((mask & spv::MemoryAccessAlignedMask) != 0) {
    access.alignment = alignment_from(std::max(op[at++], 1U));
  } else if (type->isSized() && !in.packed_pointers.contains(in.value(pointer))) {
    access.alignment = in.module.getDataLayout().getABITypeAlign(type);
  }
  return access;
}

bool may_overlap(const Value& a, const Value& b) {
  const unsigned first = a.getType()->getPointerAddressSpace();
  const unsigned second = b.getType()->getPointerAddressSpace();
  if (first != second && first != WEFT_GENERIC && second != WEFT_GENERIC) return false;
  const std::array objects{getUnderlyingObject(&a), getUnderlyingObject(&b)};
  return objects[0] == objects[1] || !all_of(objects, IsaPred<AllocaInst, GlobalVariable>);
}

Value* copy_memory(Lowering& in, const Op& op, Value* size, size_t first) {
  size_t at = first;
  const Access target = access_of(in, op, op[0], at);
  if (at >= op.size()) at = first;  // One set of operands serves both pointers.
  const Access source = access_of(in, op, op[1], at);
  Value* to = in.pointer(op[0]);
  Value* from = in.pointer(op[1]);
  // Clang 22 writes memmove as this instruction too.
  return in.builder.CreateMemTransferInst(may_overlap(*to, *from) ? Intrinsic::memmove : Intrinsic::memcpy, to,
                                          target.alignment, from, source.alignment, size,
                                          target.is_volatile || source.is_volatile);
}

Value* variable(Lowering& in, const Op& op) {
  AllocaInst* result = in.temporary(in.type(in.pointee_of(op.result)));
  result->setAlignment(std::max(result->getAlign(), declared_alignment(in, op.result)));
  if (op.size() > 1) in.builder.CreateStore(in.value(op[1]), result);
  return result;
}

Value* access_chain(Lowering& in, const Op& op, bool has_element, bool in_bounds) {
  Type* base = in.type(in.pointee_of(op[0]));
  in.size_of(base);
  bool packed = in.packed_pointers.contains(in.value(op[0]));
  SmallVector<Value*> indices{has_element ? in.value(op[1]) : in.builder.getInt32(0)};
  Type* type = base;
  for (const Id id : op.from(has_element ? 2 : 1)) {
    const auto* structure = dyn_cast<StructType>(type);
    packed = packed || (structure != nullptr && structure->isPacked());
    indices.push_back(structure != nullptr ? in.builder.getInt32(in.integer(id) & UINT32_MAX) : in.value(id));
    type = GetElementPtrInst::getTypeAtIndex(type, indices.back());
    require(type != nullptr, invalid, "an access chain has an index that its type does not");
  }
  Value* result = in.builder.CreateGEP(base, in.pointer(op[0]), indices, "",
                                       in_bounds ? GEPNoWrapFlags::inBounds() : GEPNoWrapFlags::none());
  if (packed) in.packed_pointers.insert(result);
  return result;
}

}  // namespace

Lowered lower_memory(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  size_t at = op.code == spv::OpLoad ? 1 : 2;
  switch (op.code) {
    case spv::OpVariable: return variable(in, op);
    case spv::OpLoad: {
      const Access access = access_of(in, op, op[0], at);
      return builder.CreateAlignedLoad(in.type(op.type), in.pointer(op[0]), access.alignment, access.is_volatile);
    }
    case spv::OpStore: {
      const Access access = access_of(in, op, op[0], at);
      return builder.CreateAlignedStore(in.value(op[1]), in.pointer(op[0]), access.alignment, access.is_volatile);
    }
    case spv::OpCopyMemory: return copy_memory(in, op, builder.getInt64(in.size_of(in.type(in.pointee_of(op[0])))), 2);
    case spv::OpCopyMemorySized: return copy_memory(in, op, in.resized(in.value(op[2]), builder.getInt64Ty()), 3);
    case spv::OpAccessChain: return access_chain(in, op, false, false);
    case spv::OpInBoundsAccessChain: return access_chain(in, op, false, true);
    case spv::OpPtrAccessChain: return access_chain(in, op, true, false);
    case spv::OpInBoundsPtrAccessChain: return access_chain(in, op, true, true);
    case spv::OpSizeOf:
      return in.resized(builder.getInt64(in.size_of(in.type(in.pointee_of(op[0])))), in.type(op.type));
    case spv::OpPtrDiff: {
      Value* bytes = builder.CreateSub(builder.CreatePtrToInt(in.pointer(op[0]), builder.getInt64Ty()),
                                       builder.CreatePtrToInt(in.pointer(op[1]), builder.getInt64Ty()));
      Value* elements = builder.CreateSDiv(bytes, builder.getInt64(in.size_of(in.type(in.pointee_of(op[0])))));
      return in.resized(elements, in.type(op.type), Sign::yes);
    }
    case spv::OpGenericPtrMemSemantics: {
      Value* flags = in.call("get_fence", builder.getInt32Ty(), {pointer_to(in.pointer(op[0]), "v")});
      return builder.CreateShl(flags, spv::MemorySemanticsWorkgroupMemoryShift);
    }
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
