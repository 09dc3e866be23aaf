#include "compiler/transform/scalarise.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/analysis/item.h"
#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr uint64_t longest_unrolled_copy = 32;

Value* component(IRBuilder<>& builder, Value* value, unsigned index) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, index) : value;
}

/// A bitcast that changes the number of components, as shifts. LLVM's scalariser would leave small vectors.
Value* regroup(IRBuilder<>& builder, Value* source, Type* type) {
  const unsigned from = source->getType()->getScalarSizeInBits(), to = type->getScalarSizeInBits();
  Value* result = PoisonValue::get(type);
  for (unsigned i = 0; i < length_of(type); ++i) {
    Value* bits = builder.getIntN(to, 0);
    for (unsigned done = 0; done < to; done += from) {
      const unsigned first_bit = i * to + done;
      Value* piece = builder.CreateBitCast(component(builder, source, first_bit / from), builder.getIntNTy(from));
      if (from < to) piece = builder.CreateFreeze(piece);  // An undefined component must not spoil its neighbours.
      piece = builder.CreateZExtOrTrunc(builder.CreateLShr(piece, first_bit % from), bits->getType());
      bits = builder.CreateOr(builder.CreateShl(piece, done), bits);
    }
    bits = builder.CreateBitCast(bits, type->getScalarType());
    result = type->isVectorTy() ? builder.CreateInsertElement(result, bits, i) : bits;
  }
  return result;
}

bool is_regrouping(const Instruction& instruction) {
  if (!isa<BitCastInst>(instruction)) return false;
  const Type *source = instruction.getOperand(0)->getType(), *type = instruction.getType();
  const auto [least, most] = std::minmax({source->getScalarSizeInBits(), type->getScalarSizeInBits()});
  return (least != most || source->isVectorTy() != type->isVectorTy()) && most % least == 0;
}

Value* expand_reduction(IRBuilder<>& builder, const IntrinsicInst& reduction, Instruction::BinaryOps opcode) {
  Value* vector = reduction.getArgOperand(0);
  Value* result = component(builder, vector, 0);
  for (unsigned i = 1; i < length_of(vector->getType()); ++i) {
    result = builder.CreateBinOp(opcode, result, component(builder, vector, i));
  }
  return result;
}

bool has_long_parts(const Type* type) {
  return type->getScalarSizeInBits() == 64 || any_of(type->subtypes(), has_long_parts);
}

/// A variable that was filled in halves would be kept in halves.
bool holds_long_values(const Value* pointer) {
  const auto* variable = dyn_cast<AllocaInst>(getUnderlyingObject(pointer));
  return variable && has_long_parts(variable->getAllocatedType());
}

bool is_private_fill(const Instruction& instruction) {
  const auto* fill = dyn_cast<MemSetInst>(&instruction);
  return fill && isa<AllocaInst>(getUnderlyingObject(fill->getRawDest()));
}

void expand_block_operation(MemIntrinsic& operation) {
  const auto* copy = dyn_cast<MemTransferInst>(&operation);
  const auto* bytes = dyn_cast<ConstantInt>(operation.getLength());
  if (!bytes) return;
  const bool is_long = holds_long_values(operation.getRawDest()) || (copy && holds_long_values(copy->getRawSource()));
  Align unit =
      std::min(operation.getDestAlign().valueOrOne(), commonAlignment(Align(is_long ? 8 : 4), bytes->getZExtValue()));
  if (copy) unit = std::min(unit, copy->getSourceAlign().valueOrOne());
  const uint64_t count = bytes->getZExtValue() / unit.value();
  if (isa<MemMoveInst>(operation) && count > longest_unrolled_copy) return;
  IRBuilder<> builder(&operation);
  IntegerType* type = builder.getIntNTy(8 * unit.value());
  const auto read = [&](Value* index) -> Value* {
    return copy ? builder.CreateAlignedLoad(type, builder.CreateInBoundsGEP(type, copy->getRawSource(), index), unit)
                : builder.CreateMul(builder.CreateZExt(operation.getArgOperand(1), type),
                                    builder.getInt(APInt::getSplat(type->getBitWidth(), APInt(8, 1))));
  };
  const auto write = [&](Value* index, Value* value) {
    builder.CreateAlignedStore(value, builder.CreateInBoundsGEP(type, operation.getRawDest(), index), unit,
                               operation.isVolatile());
  };
  if (count <= longest_unrolled_copy) {
    SmallVector<Value*> values;  // All are read first, since a memmove's ranges may overlap.
    for (uint64_t i = 0; i < count; ++i) values.push_back(read(builder.getInt64(i)));
    for (uint64_t i = 0; i < count; ++i) write(builder.getInt64(i), values[i]);
  } else {
    const auto [body, index] = SplitBlockAndInsertSimpleForLoop(builder.getInt64(count), operation.getIterator());
    builder.SetInsertPoint(body);
    write(index, read(index));
  }
  operation.eraseFromParent();
}

}  // namespace

bool has_vectors(const Function& item) {
  const auto is_vector = [](const Value* value) { return value->getType()->isVectorTy(); };
  return any_of(instructions(item),
                [&](const Instruction& step) { return is_vector(&step) || any_of(step.operand_values(), is_vector); });
}

void expand_private_fills(Function& item) {
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(item)))) {
    if (is_private_fill(*instruction)) expand_block_operation(*cast<MemSetInst>(instruction));
  }
}

void scalarise(Function& item, Optimiser& optimiser) {
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(item)))) {
    IRBuilder<> builder(instruction);
    Value* replacement = nullptr;
    if (auto* operation = dyn_cast<MemIntrinsic>(instruction)) {
      if (!is_private_fill(*operation)) expand_block_operation(*operation);
    } else if (is_regrouping(*instruction)) {
      replacement = regroup(builder, instruction->getOperand(0), instruction->getType());
    } else if (const auto* call = dyn_cast<IntrinsicInst>(instruction)) {
      const Intrinsic::ID id = call->getIntrinsicID();
      if (is_contained({Intrinsic::vector_reduce_add, Intrinsic::vector_reduce_and, Intrinsic::vector_reduce_or,
                        Intrinsic::vector_reduce_xor, Intrinsic::vector_reduce_mul},
                       id)) {
        replacement = expand_reduction(builder, *call,
                                       static_cast<Instruction::BinaryOps>(getArithmeticReductionInstruction(id)));
      }
    }
    if (replacement) replace(*instruction, replacement);
  }
  if (has_vectors(item)) optimiser.run(item, "scalarizer<load-store>,instsimplify");
}

}  // namespace weft::compiler
