#include "compiler/transform/widen/block_widener.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool has_scalar_type(const Value* value) { return is_scalar(value->getType()); }

bool is_plain_access(const Instruction& instruction) {
  return isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic() &&
         element_size(getLoadStoreType(&instruction)) != 0;
}

}  // namespace

bool BlockWidener::is_harmless(const Instruction& instruction) {
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    return isTriviallyVectorizable(call->getIntrinsicID()) || primitive_of(call) == Primitive::first_lane;
  }
  if (isa<LoadInst>(instruction)) return is_movable(instruction);
  // What is on vectors of the kernel's own may have to run lane by lane.
  return isSafeToSpeculativelyExecute(&instruction) && has_scalar_type(&instruction) &&
         (isa<ExtractValueInst>(instruction) || all_of(instruction.operands(), has_scalar_type));
}

void BlockWidener::run(BasicBlock& block) {
  const std::vector<Record> records = find_records(block, lanes_);
  DenseMap<const Instruction*, const Record*> record_of;
  for (const Record& record : records) {
    for (const Instruction* field : record.fields) record_of[field] = &record;
  }
  for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
    b_.SetCurrentDebugLocation(instruction.getDebugLoc());
    const Record* record = record_of.lookup(&instruction);
    if (record && record->place != &instruction) continue;
    Instruction* single = &instruction;
    if (!is_plain_access(instruction)) {
      widen(instruction);
    } else if (!record && widen_rows_as_records(instruction)) {
      continue;
    } else if (isa<LoadInst>(instruction)) {
      widen_loads(record ? ArrayRef(record->fields) : ArrayRef(single), instruction);
    } else {
      widen_stores(record ? ArrayRef(record->fields) : ArrayRef(single));
    }
  }
}

Values BlockWidener::when_active(unsigned row, unsigned rows, function_ref<Values(Value*)> emit) {
  Value* mask = masks_[row];
  if (!mask || all_equal(masks_)) return emit(mask);
  if (rows > 1) return b_.branch(b_.any(mask), [&] { return emit(mask); });
  for (Value* other : masks_.drop_front()) mask = b_.CreateOr(mask, other);
  return emit(mask);
}

unsigned BlockWidener::rows_of_operands(const Instruction& instruction) const {
  unsigned rows = 1;
  for (const Value* operand : instruction.operands()) rows = std::max(rows, values_.rows_of(operand));
  return rows;
}

void BlockWidener::widen(Instruction& instruction) {
  const Primitive primitive = primitive_of(&instruction);
  if (primitive == Primitive::sub_group_barrier) return;  // A sub-group's lanes are in step already.
  if (isa<FenceInst>(instruction)) {
    b_.Insert(instruction.clone());
    return;
  }
  const bool returns = !instruction.getType()->isVoidTy();
  const unsigned rows = returns ? values_.rows_of(&instruction) : lanes_.tile().rows;
  const bool needs_base = returns && values_.needs_base(&instruction);
  const bool needs_vector = !returns || values_.needs_vector(&instruction);
  WideValues::Forms forms;
  for (unsigned row = 0; row < rows; ++row) {
    const auto emit = [&](Value* mask) {
      Values made;
      if (needs_base) made.push_back(scalar_form(instruction, row));
      if (needs_vector) made.push_back(vector_form(instruction, row, mask));
      return returns ? made : Values();
    };
    const Values made = is_harmless(instruction) ? emit(nullptr) : when_active(row, rows, emit);
    if (needs_base) forms.bases.push_back(made.front());
    if (needs_vector && returns) forms.vectors.push_back(made.back());
  }
  values_.forms(&instruction) = std::move(forms);
}

Instruction* BlockWidener::copy_with(const Instruction& instruction, ArrayRef<Value*> operands) {
  Instruction* copy = instruction.clone();
  for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
  return b_.Insert(copy);
}

Value* BlockWidener::in_any_active_lane(Value* value) {
  if (values_.needs_base(value) && lanes_.across(value).is_linear()) return values_.base(value, 0);
  Value *mask = masks_[0], *merged = values_.vector(value, 0);
  for (unsigned row = 1; mask && row < masks_.size(); ++row) {
    merged = b_.blend(mask, merged, values_.vector(value, row));
    mask = b_.CreateOr(mask, masks_[row]);
  }
  return b_.CreateFreeze(b_.first_active(mask, merged));
}

Value* BlockWidener::scalar_form(Instruction& instruction, unsigned row) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  switch (primitive_of(&instruction)) {
    case Primitive::first_lane: return in_any_active_lane(operand(0));
    case Primitive::ballot:
      return b_.CreateZExt(b_.bits(b_.narrow(masks_[row], b_.CreateIsNotNull(values_.vector(operand(0), row)))),
                           instruction.getType());
    case Primitive::shuffle:
      if (lanes_.along(operand(0)).is_uniform()) return values_.base(operand(0), row);
      return b_.CreateExtractElement(b_.CreateFreeze(values_.vector(operand(0), row)),
                                     b_.CreateAnd(values_.base(operand(1), row), b_.lanes() - 1));
    default: break;
  }
  Values operands = map_to_vector<4>(instruction.operand_values(), [&](Value* v) { return values_.base(v, row); });
  if (all_of(instruction.operand_values(), [&](const Value* value) { return lanes_.is_uniform(value); })) {
    return copy_with(instruction, operands);
  }
  // The first lane may be inactive, or not use the result, so what the flags promise need not hold for it.
  if (const auto* disjoint = dyn_cast<PossiblyDisjointInst>(&instruction); disjoint && disjoint->isDisjoint()) {
    return b_.CreateAdd(operands[0], operands[1]);
  }
  if (isa<ZExtInst>(instruction) && lanes_.along(&instruction).precision != Shape::exact) {
    return b_.CreateSExt(operands[0], instruction.getType());
  }
  for (unsigned i = 1; isa<GetElementPtrInst>(instruction) && i < operands.size(); ++i) {
    // The other rows' addresses may be derived from the first row's, which may be inactive too.
    const bool wraps_between_rows =
        lanes_.across(operand(i)).precision == Shape::low32 && lanes_.across(&instruction).is_linear();
    if (lanes_.along(operand(i)).precision == Shape::low32 || wraps_between_rows) {
      operands[i] = b_.CreateTrunc(operands[i], b_.getInt32Ty());
    }
  }
  Instruction* copy = copy_with(instruction, operands);
  copy->dropPoisonGeneratingAnnotations();
  if (isa<OverflowingBinaryOperator>(copy) && !masks_[row]) {
    copy->setHasNoSignedWrap(instruction.hasNoSignedWrap() && lanes_.along(&instruction).no_wrap &&
                             lanes_.across(&instruction).no_wrap);
  }
  return copy;
}

Value* BlockWidener::vector_form(Instruction& instruction, unsigned row, Value* mask) {
  const auto operand = [&](unsigned index) { return values_.vector(instruction.getOperand(index), row); };
  const auto with_flags = [&](Value* value) {
    if (auto* made = dyn_cast<Instruction>(value);
        made && made->use_empty() && made->getOpcode() == instruction.getOpcode()) {
      made->copyIRFlags(&instruction);
    }
    return value;
  };
  const auto constant_index = [&](unsigned index) -> std::optional<unsigned> {
    const auto* constant = dyn_cast<ConstantInt>(instruction.getOperand(index));
    const unsigned count = cast<FixedVectorType>(instruction.getOperand(0)->getType())->getNumElements();
    return constant && constant->getValue().ult(count) ? std::optional<unsigned>(constant->getZExtValue())
                                                       : std::nullopt;
  };
  switch (instruction.getOpcode()) {
    case Instruction::ExtractValue:
      return b_.CreateExtractValue(operand(0), cast<ExtractValueInst>(instruction).getIndices());
    case Instruction::InsertValue:
      return b_.CreateInsertValue(operand(0), operand(1), cast<InsertValueInst>(instruction).getIndices());
    case Instruction::ExtractElement:
      if (const auto index = constant_index(1)) return b_.CreateExtractValue(operand(0), *index);
      break;
    case Instruction::InsertElement:
      if (const auto index = constant_index(2)) return b_.CreateInsertValue(operand(0), operand(1), *index);
      break;
    case Instruction::Freeze: return b_.CreateFreeze(operand(0));
    case Instruction::AtomicRMW: return vector_atomic(cast<AtomicRMWInst>(instruction), row, mask);
    default: break;
  }
  if (!all_of(instruction.operands(), has_scalar_type)) return lane_by_lane(instruction, row, mask);
  if (auto* call = dyn_cast<CallInst>(&instruction)) return vector_call(*call, row, mask);
  if (!has_scalar_type(&instruction)) return lane_by_lane(instruction, row, mask);
  if (instruction.isIntDivRem()) return vector_division(cast<BinaryOperator>(instruction), row, mask);
  if (const auto* binary = dyn_cast<BinaryOperator>(&instruction)) {
    return with_flags(b_.CreateBinOp(binary->getOpcode(), operand(0), operand(1)));
  }
  if (instruction.isUnaryOp()) return b_.CreateFNeg(operand(0));
  if (const auto* conversion = dyn_cast<CastInst>(&instruction)) {
    Value* result = b_.CreateCast(conversion->getOpcode(), operand(0), b_.wide_type(instruction.getType()));
    return with_flags(result);
  }
  if (const auto* compare = dyn_cast<CmpInst>(&instruction)) {
    return with_flags(b_.CreateCmp(compare->getPredicate(), operand(0), operand(1)));
  }
  if (isa<SelectInst>(instruction)) return b_.CreateSelect(operand(0), operand(1), operand(2));
  if (auto* gep = dyn_cast<GetElementPtrInst>(&instruction)) {
    const Values parts =
        map_to_vector<4>(gep->operand_values(), [&](Value* v) { return values_.base_or_vector(v, row); });
    Value* pointers = b_.CreateGEP(gep->getSourceElementType(), parts[0], ArrayRef(parts).drop_front());
    return has_scalar_type(pointers) ? b_.splat(pointers) : pointers;
  }
  return lane_by_lane(instruction, row, mask);
}

Value* BlockWidener::vector_call(CallInst& call, unsigned row, Value* mask) {
  if (primitive_of(&call) == Primitive::shuffle) {
    Value* source = b_.CreateFreeze(values_.vector(call.getOperand(0), row));
    Value* from = b_.CreateAnd(b_.CreateFreeze(values_.vector(call.getOperand(1), row)), b_.lanes() - 1);
    return b_.permute(source, from);
  }
  const Intrinsic::ID id = call.getIntrinsicID();
  if (!isTriviallyVectorizable(id)) return lane_by_lane(call, row, mask);
  Values operands;
  for (const auto [index, argument] : enumerate(call.args())) {
    const bool stays_scalar = isVectorIntrinsicWithScalarOpAtArg(id, index, nullptr);
    if (stays_scalar && !lanes_.along(argument).is_uniform()) return lane_by_lane(call, row, mask);
    operands.push_back(stays_scalar ? values_.base(argument, row) : values_.vector(argument, row));
  }
  return b_.CreateIntrinsic(b_.wide_type(call.getType()), id, operands);
}

Value* BlockWidener::lane_by_lane(Instruction& instruction, unsigned row, Value* mask) {
  SmallVector<WideBuilder::Operand> operands;
  for (Value* operand : instruction.operand_values()) {
    operands.push_back({values_.base_or_vector(operand, row), operand->getType()});
  }
  const bool is_used = !instruction.use_empty(), returns = !instruction.getType()->isVoidTy();
  Value* result = b_.each_lane(mask, operands, is_used ? instruction.getType() : b_.getVoidTy(), false,
                               [&](ArrayRef<Value*> lane) { return copy_with(instruction, lane); });
  return is_used || !returns ? result : PoisonValue::get(b_.wide_type(instruction.getType()));
}

}  // namespace weft::compiler
