// Types, constants and the variables outside functions.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Verifier.h>

#include "abi/image.h"
#include "abi/query.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

Type* element_type(Lowering& in, Id id) {
  Type* type = in.type(id);
  require(type->isSized(), invalid, "an element's type has no size");
  return type;
}

Type* array_type(Lowering& in, const Op& op) {
  Type* element = element_type(in, op[0]);
  unsigned depth = 0;
  for (Type* inner = element; inner->isArrayTy(); inner = inner->getArrayElementType()) ++depth;
  const uint64_t length = in.integer(op[1]);
  require(depth < limits::array_dimensions && SaturatingMultiply(in.size_of(element), length) <= limits::array_bytes,
          invalid, "an array has more than ", limits::array_dimensions, " dimensions or ", limits::array_bytes,
          " bytes");
  return ArrayType::get(element, length);
}

/// Null where the instruction declares no type.
Type* lower_type(Lowering& in, const Op& op) {
  LLVMContext& context = in.module.getContext();
  Type* handle = in.builder.getPtrTy(WEFT_GLOBAL);
  SmallVector<Type*> parts;
  switch (op.code) {
    case spv::OpTypeVoid: return in.builder.getVoidTy();
    case spv::OpTypeBool: return in.builder.getInt1Ty();
    case spv::OpTypeInt: return in.builder.getIntNTy(op[0]);
    case spv::OpTypeFloat:
      return op[0] == 16 ? in.builder.getHalfTy() : op[0] == 32 ? in.builder.getFloatTy() : in.builder.getDoubleTy();
    case spv::OpTypeVector: return FixedVectorType::get(in.type(op[0]), op[1]);
    case spv::OpTypeArray: return array_type(in, op);
    case spv::OpTypeStruct:
      for (const Id member : op.words) parts.push_back(element_type(in, member));
      return StructType::get(context, parts, in.reader.decoration(op.result, spv::DecorationCPacked) != nullptr);
    case spv::OpTypeOpaque: return StructType::create(context, op.string_at(0));
    case spv::OpTypePointer: return in.builder.getPtrTy(address_space_of(op[0]));
    case spv::OpTypeFunction:
      for (const Id parameter : op.from(1)) parts.push_back(element_type(in, parameter));
      return FunctionType::get(in.type(op[0])->isVoidTy() ? in.type(op[0]) : element_type(in, op[0]), parts, false);
    case spv::OpTypeSampledImage: return StructType::get(handle, handle);
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeEvent:
    case spv::OpTypeDeviceEvent:
    case spv::OpTypeReserveId:
    case spv::OpTypeQueue:
    case spv::OpTypePipe: return handle;
    default: return nullptr;
  }
}

Constant* scalar_constant(Lowering& in, const Op& op, const std::map<uint32_t, std::string>& specialised) {
  uint64_t bits = op.code == spv::OpConstantTrue || op.code == spv::OpSpecConstantTrue ? 1 : op.at_or(0, 0);
  bits |= uint64_t{op.at_or(1, 0)} << 32;
  if (const Operands* id = in.reader.decoration(op.result, spv::DecorationSpecId)) {
    if (const auto given = specialised.find((*id)[0]); given != specialised.end()) {
      bits = 0;
      std::memcpy(&bits, given->second.data(), std::min(given->second.size(), sizeof bits));
    }
  }
  Type* type = in.type(op.type);
  if (type->isIntegerTy(1)) return in.builder.getInt1(bits != 0);
  const APInt value = APInt(64, bits).trunc(type->getScalarSizeInBits());
  return type->isIntegerTy() ? ConstantInt::get(type, value)
                             : ConstantFP::get(type, APFloat(type->getFltSemantics(), value));
}

Constant* composite_constant(Lowering& in, const Op& op) {
  Type* type = in.type(op.type);
  const uint64_t count = type->isArrayTy()    ? type->getArrayNumElements()
                         : type->isStructTy() ? type->getStructNumElements()
                                              : length_of(type);
  require(count == op.size() && (type->isAggregateType() || type->isVectorTy()), invalid,
          "a composite constant has the wrong number of parts");
  SmallVector<Constant*> parts;
  for (const Id part : op.words) {
    require(in.constant(part)->getType() == GetElementPtrInst::getTypeAtIndex(type, parts.size()), invalid,
            "a part of a composite constant has the wrong type");
    parts.push_back(in.constant(part));
  }
  if (auto* array = dyn_cast<ArrayType>(type)) return ConstantArray::get(array, parts);
  if (auto* structure = dyn_cast<StructType>(type)) return ConstantStruct::get(structure, parts);
  return ConstantVector::get(parts);
}

/// Writes the operation into a function of its own, and folds that.
Constant* computed_constant(Lowering& in, const Op& outer) {
  const Op op{{outer.from(1)}, spv::Op(outer[0]), outer.type, outer.result};
  Function* scratch =
      Function::Create(FunctionType::get(element_type(in, op.type), false), GlobalValue::PrivateLinkage, "", in.module);
  in.builder.SetInsertPoint(BasicBlock::Create(in.module.getContext(), "", scratch));
  const ReturnInst* end = in.builder.CreateRet(lower_instruction(in, op));
  require(!verifyFunction(*scratch), invalid, "the operands of a constant Op", op.name(), " have the wrong types");
  for (Instruction& step : scratch->front()) {
    if (Constant* folded = ConstantFoldInstruction(&step, in.module.getDataLayout())) step.replaceAllUsesWith(folded);
  }
  auto* result = dyn_cast<Constant>(end->getReturnValue());
  require(result != nullptr, invalid, "Op", op.name(), " does not give a constant");
  in.builder.ClearInsertionPoint();
  in.built_in_variables.clear();
  scratch->eraseFromParent();
  return result;
}

Constant* sampler_constant(Lowering& in, const Op& op) {
  const uint32_t bits = op[0] * WEFT_SAMPLER_CLAMP_TO_EDGE | (op[1] != 0 ? WEFT_SAMPLER_NORMALIZED : 0) |
                        (op[2] == spv::SamplerFilterModeLinear ? WEFT_SAMPLER_LINEAR : WEFT_SAMPLER_NEAREST);
  return ConstantExpr::getIntToPtr(in.builder.getInt32(bits), in.type(op.type));
}

Constant* global_variable(Lowering& in, const Op& op) {
  const unsigned space = address_space_of(op[0]);
  require(space != WEFT_PRIVATE, invalid, "a variable outside functions is neither a built-in nor in shared memory");
  Type* type = element_type(in, in.pointee_of(op.result));
  const bool constant = space == WEFT_CONSTANT || in.reader.decoration(op.result, spv::DecorationConstant) != nullptr;
  auto* variable = new GlobalVariable(in.module, type, constant, GlobalValue::InternalLinkage, nullptr, "", nullptr,
                                      GlobalValue::NotThreadLocal, space);
  if (!set_linkage(in, op.result, *variable)) {
    variable->setInitializer(space == WEFT_LOCAL ? UndefValue::get(type)
                             : op.size() > 1     ? in.constant(op[1])
                                                 : Constant::getNullValue(type));
  }
  variable->setAlignment(std::max(in.module.getDataLayout().getABITypeAlign(type), declared_alignment(in, op.result)));
  return variable;
}

/// Null where the instruction declares no value.
Constant* lower_constant(Lowering& in, const Op& op, const std::map<uint32_t, std::string>& specialised) {
  switch (op.code) {
    case spv::OpConstant:
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpSpecConstant:
    case spv::OpSpecConstantTrue:
    case spv::OpSpecConstantFalse: return scalar_constant(in, op, specialised);
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite: return composite_constant(in, op);
    case spv::OpSpecConstantOp: return computed_constant(in, op);
    case spv::OpConstantSampler: return sampler_constant(in, op);
    case spv::OpConstantNull: return Constant::getNullValue(element_type(in, op.type));
    case spv::OpUndef: return UndefValue::get(element_type(in, op.type));
    case spv::OpVariable: return global_variable(in, op);
    default: return nullptr;
  }
}

}  // namespace

bool set_linkage(Lowering& in, Id id, GlobalValue& value) {
  const Operands* linkage = in.reader.decoration(id, spv::DecorationLinkageAttributes);
  const StringRef name = linkage != nullptr ? linkage->string_at(0) : in.reader.name_of(id);
  require(linkage == nullptr || !name.starts_with("llvm."), invalid, "the name '", name.str(), "' is reserved");
  // The prefix keeps names that are only for debugging from those that matter.
  value.setName(linkage != nullptr ? name.str() : "%" + (name.empty() ? std::to_string(id) : name.str()));
  if (linkage == nullptr) return false;
  const uint32_t kind = linkage->words.back();
  value.setLinkage(kind == spv::LinkageTypeLinkOnceODR ? GlobalValue::WeakODRLinkage : GlobalValue::ExternalLinkage);
  return kind == spv::LinkageTypeImport;
}

Align alignment_from(uint32_t bytes) {
  require(isPowerOf2_32(bytes), invalid, "the alignment ", bytes, " is not a power of two");
  return Align(bytes);
}

Align declared_alignment(Lowering& in, Id id) {
  const Operands* alignment = in.reader.decoration(id, spv::DecorationAlignment);
  return alignment_from(alignment != nullptr ? (*alignment)[0] : 1);
}

void lower_declaration(Lowering& in, const Op& op, const std::map<uint32_t, std::string>& specialised) {
  if (op.code == spv::OpVariable && in.reader.decoration(op.result, spv::DecorationBuiltIn) != nullptr) return;
  if (op.code == spv::OpTypeForwardPointer) {
    in.define_type(op[0], in.builder.getPtrTy(address_space_of(op[1])));
  } else if (Type* type = lower_type(in, op)) {
    in.define_type(op.result, type);
  } else if (Constant* constant = lower_constant(in, op, specialised)) {
    in.define(op.result, constant);
  } else {
    // What is left describes other instructions.
    require(op.result == 0 ||
                is_contained({spv::OpString, spv::OpExtInstImport, spv::OpExtInst, spv::OpDecorationGroup}, op.code),
            invalid, "Op", op.name(), " is not supported");
  }
}

}  // namespace weft::compiler::spirv
