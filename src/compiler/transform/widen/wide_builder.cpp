#include "compiler/transform/widen/wide_builder.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/analysis/records.h"
#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;

namespace {

unsigned part_count(const Type* type) {
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) return vector->getNumElements();
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

Type* part_type(const Type* type, unsigned index) { return type->getContainedType(type->isStructTy() ? index : 0); }

}  // namespace

Type* WideBuilder::wide_type(Type* type) const {
  if (is_scalar(type)) return FixedVectorType::get(type, lanes_);
  if (!type->isStructTy()) return ArrayType::get(wide_type(part_type(type, 0)), part_count(type));
  return StructType::get(type->getContext(), map_to_vector(type->subtypes(), [&](Type* t) { return wide_type(t); }));
}

Value* WideBuilder::part(Value* narrow, unsigned index) {
  return narrow->getType()->isVectorTy() ? CreateExtractElement(narrow, index) : CreateExtractValue(narrow, index);
}

Value* WideBuilder::splat(Value* value) {
  if (is_scalar(value->getType())) return CreateVectorSplat(lanes_, value);
  Value* wide = PoisonValue::get(wide_type(value->getType()));
  for (unsigned i = 0; i < part_count(value->getType()); ++i) wide = CreateInsertValue(wide, splat(part(value, i)), i);
  return wide;
}

Value* WideBuilder::blend(Value* mask, Value* active, Value* inactive) {
  if (!mask) return active;
  if (active->getType()->isVectorTy()) return CreateSelect(mask, active, inactive);
  Value* wide = active;
  for (unsigned i = 0; i < part_count(active->getType()); ++i) {
    wide = CreateInsertValue(wide, blend(mask, CreateExtractValue(active, i), CreateExtractValue(inactive, i)), i);
  }
  return wide;
}

Value* WideBuilder::slice(Value* vector, unsigned first, unsigned count) {
  return CreateShuffleVector(vector, createSequentialMask(first, count, 0));
}

Value* WideBuilder::join(ArrayRef<Value*> vectors) {
  return vectors.size() == 1 ? vectors[0] : concatenateVectors(*this, vectors);
}

Value* WideBuilder::pick_register(ArrayRef<Value*> registers, Value* from) {
  const unsigned width = part_count(from->getType());
  if (registers.size() == 1) {
    return CreateIntrinsic(width == 16 ? Intrinsic::x86_avx512_permvar_si_512 : Intrinsic::x86_avx2_permd,
                           {registers[0], from});
  }
  if (registers.size() == 2 && width == 16) {
    return CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_d_512, {registers[0], from, registers[1]});
  }
  const size_t half = bit_ceil(registers.size()) / 2;
  Value *low = pick_register(registers.take_front(half), from), *high = pick_register(registers.drop_front(half), from);
  return CreateSelect(CreateIsNull(CreateAnd(from, half * width)), low, high);
}

Value* WideBuilder::pick(ArrayRef<Value*> registers, Value* from) {
  const unsigned width = part_count(registers[0]->getType());
  Values parts;
  for (unsigned first = 0; first < part_count(from->getType()); first += width) {
    parts.push_back(pick_register(registers, slice(from, first, width)));
  }
  return join(parts);
}

Value* WideBuilder::permute(Value* source, Value* from) {
  const unsigned width = std::min(lanes_, target_.vector_bytes / 4);
  if (width < 8) {
    return each_lane(nullptr, {{from, getInt32Ty()}}, getInt32Ty(), lanes_ <= 16,
                     [&](ArrayRef<Value*> lane) { return CreateExtractElement(source, lane[0]); });
  }
  Values registers;
  for (unsigned first = 0; first < lanes_; first += width) registers.push_back(slice(source, first, width));
  return pick(registers, from);
}

Value* WideBuilder::lane_of(Value* wide, Type* type, Value* lane) {
  if (is_scalar(type)) return CreateExtractElement(wide, lane);
  Value* narrow = PoisonValue::get(type);
  for (unsigned i = 0; i < part_count(type); ++i) {
    Value* value = lane_of(CreateExtractValue(wide, i), part_type(type, i), lane);
    narrow = type->isVectorTy() ? CreateInsertElement(narrow, value, i) : CreateInsertValue(narrow, value, i);
  }
  return narrow;
}

Value* WideBuilder::with_lane(Value* wide, Value* narrow, Value* lane) {
  if (is_scalar(narrow->getType())) return CreateInsertElement(wide, narrow, lane);
  for (unsigned i = 0; i < part_count(narrow->getType()); ++i) {
    wide = CreateInsertValue(wide, with_lane(CreateExtractValue(wide, i), part(narrow, i), lane), i);
  }
  return wide;
}

Value* WideBuilder::materialise(Value* mask) { return mask ? mask : splat(getTrue()); }

Value* WideBuilder::narrow(Value* mask, Value* condition) {
  return mask ? CreateLogicalAnd(mask, condition) : condition;
}

Value* WideBuilder::bits(Value* mask) { return CreateBitCast(materialise(mask), getIntNTy(lanes_)); }

Value* WideBuilder::first_active(Value* mask, Value* vector) {
  if (!mask) return CreateExtractElement(vector, uint64_t{0});
  Value* lane = CreateBinaryIntrinsic(Intrinsic::cttz, CreateZExt(bits(mask), getInt64Ty()), getTrue());
  return CreateExtractElement(vector, lane);
}

AllocaInst* WideBuilder::variable(Type* type) { return new AllocaInst(type, 0, "", function_.getEntryBlock().begin()); }

BasicBlock* WideBuilder::new_block(const Twine& name) { return BasicBlock::Create(getContext(), name, &function_); }

Values WideBuilder::branch(Value* condition, function_ref<Values()> likely, function_ref<Values()> otherwise) {
  BasicBlock *yes = new_block(), *no = new_block(), *after = new_block();
  CreateCondBr(condition, yes, no, otherwise ? MDBuilder(getContext()).createBranchWeights(16, 1) : nullptr);
  SetInsertPoint(yes);
  Values values = likely();
  yes = CreateBr(after)->getParent();
  SetInsertPoint(no);
  const Values others = otherwise ? otherwise() : Values();
  no = CreateBr(after)->getParent();
  SetInsertPoint(after);
  for (unsigned i = 0; i < values.size(); ++i) {
    PHINode* phi = CreatePHI(values[i]->getType(), 2);
    phi->addIncoming(values[i], yes);
    phi->addIncoming(otherwise ? others[i] : Constant::getNullValue(phi->getType()), no);
    values[i] = phi;
  }
  return values;
}

Value* WideBuilder::each_lane(Value* mask, ArrayRef<Operand> operands, Type* result, bool in_line,
                              function_ref<Value*(ArrayRef<Value*>)> body) {
  const bool returns = !result->isVoidTy();
  Value* results = returns ? Constant::getNullValue(wide_type(result)) : nullptr;
  const auto narrow_operand = [&](const Operand& operand, Value* lane) {
    return operand.value->getType() == operand.type ? operand.value : lane_of(operand.value, operand.type, lane);
  };
  if (in_line && !mask) {
    for (unsigned i = 0; i < lanes_; ++i) {
      Value* lane = getInt32(i);
      Value* value = body(map_to_vector(operands, [&](const Operand& each) { return narrow_operand(each, lane); }));
      if (returns) results = with_lane(results, value, lane);
    }
    return results;
  }

  // Vectors go through memory, where a lane that is chosen at run time is one access away.
  const auto spill = [&](Value* wide, Type* type) -> Value* {
    if (wide->getType() == type || element_size(type) == 0) return nullptr;
    Value* memory = variable(wide->getType());
    CreateStore(wide, memory);
    return memory;
  };
  const Values spilled = map_to_vector<4>(operands, [&](const Operand& each) { return spill(each.value, each.type); });
  Value* result_memory = returns ? variable(results->getType()) : nullptr;
  if (returns) CreateStore(results, result_memory);
  Value* all_lanes = CreateZExt(bits(mask), getInt64Ty());
  BasicBlock *before = GetInsertBlock(), *loop = new_block("lane"), *after = new_block();
  CreateBr(loop);
  SetInsertPoint(loop);
  PHINode* left = CreatePHI(getInt64Ty(), 2);
  Value* lane = CreateBinaryIntrinsic(Intrinsic::cttz, left, getTrue());
  Values narrow_operands;
  for (const auto& [operand, memory] : zip(operands, spilled)) {
    narrow_operands.push_back(memory ? CreateLoad(operand.type, CreateGEP(operand.type, memory, lane))
                                     : narrow_operand(operand, lane));
  }
  Value* value = body(narrow_operands);
  if (returns && element_size(result) != 0) {
    CreateStore(value, CreateGEP(result, result_memory, lane));
  } else if (returns) {
    CreateStore(with_lane(CreateLoad(results->getType(), result_memory), value, lane), result_memory);
  }
  Value* rest = CreateAnd(left, CreateSub(left, getInt64(1)));
  left->addIncoming(all_lanes, before);
  left->addIncoming(rest, GetInsertBlock());
  CreateCondBr(CreateIsNotNull(rest), loop, after);
  SetInsertPoint(after);
  return returns ? CreateLoad(results->getType(), result_memory) : nullptr;
}

}  // namespace weft::compiler
