#include "compiler/inspect/provenance.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/Operator.h>

#include "compiler/analysis/item.h"
#include "compiler/inspect/source_view.h"

namespace weft::compiler {

using namespace llvm;

namespace {

std::string name_of(const Value& object) {
  const DIVariable* variable = variable_of(object);
  return variable && !variable->getName().empty() ? variable->getName().str() : object.getName().str();
}

bool is_program_globals(const Value* root) {
  const Value* address = isa<IntToPtrInst>(root) ? cast<User>(root)->getOperand(0) : nullptr;
  if (!address || primitive_of(address) != Primitive::query) return false;
  const auto* query = dyn_cast<ConstantInt>(cast<User>(address)->getOperand(0));
  return query && query->equalsInt(WEFT_PROGRAM_GLOBALS);
}

}  // namespace

Provenance::Provenance(Function& function, const KernelInfo& kernel, uint64_t globals_bytes,
                       std::vector<CheckedObject>& objects)
    : function_(function), globals_bytes_(globals_bytes), objects_(objects) {
  objects_.assign(null_object + 1, {});
  for (const auto [index, info] : enumerate(kernel.args)) {
    const Argument* argument = function.getArg(index);
    if (argument->hasByValAttr()) {
      add(argument, {.name = info.name, .space = WEFT_PRIVATE, .size = info.size});
    } else if (is_contained({ArgKind::global, ArgKind::constant, ArgKind::local, ArgKind::image}, info.kind)) {
      const auto space = static_cast<WeftSpace>(argument->getType()->getPointerAddressSpace());
      add(argument, {.name = info.name, .space = space, .argument = index});
    }
  }
}

uint32_t Provenance::add(const Value* key, CheckedObject object) {
  const auto [place, is_new] = numbers_.try_emplace(key, objects_.size());
  if (is_new) objects_.push_back(std::move(object));
  return place->second;
}

std::optional<uint32_t> Provenance::number_of(Value* root) {
  if (isa<ConstantPointerNull, UndefValue>(root)) return null_object;
  if (const auto known = numbers_.find(root); known != numbers_.end()) return known->second;
  const DataLayout& layout = function_.getDataLayout();
  if (const auto* variable = dyn_cast<AllocaInst>(root); variable && variable->getAllocationSize(layout)) {
    return add(root, {.name = name_of(*root), .space = WEFT_PRIVATE, .size = *variable->getAllocationSize(layout)});
  }
  if (const auto* variable = dyn_cast<GlobalVariable>(root)) {
    return add(root, {.name = name_of(*root),
                      .space = variable->getAddressSpace() == WEFT_LOCAL ? WEFT_LOCAL : WEFT_CONSTANT,
                      .size = layout.getTypeAllocSize(variable->getValueType())});
  }
  if (is_program_globals(root)) return add(&function_, {.name = "program-scope variables", .size = globals_bytes_});
  return {};
}

Provenance::Numbers Provenance::objects_of(Value* pointer) {
  Numbers numbers;
  for (Value* root : roots_of(pointer)) {
    const std::optional<uint32_t> number = number_of(root);
    if (!number) return {};
    if (!is_contained(numbers, *number)) numbers.push_back(*number);
  }
  return numbers;
}

Provenance::Position Provenance::position_of(Value* pointer) {
  if (const auto known = positions_.find(pointer); known != positions_.end()) return known->second;
  const Position position = derive(pointer);
  return positions_[pointer] = position;
}

Provenance::Position Provenance::derive(Value* pointer) {
  IRBuilder<> builder(pointer->getContext());  // A constant expression's position folds to constants.
  if (auto* instruction = dyn_cast<Instruction>(pointer)) builder.SetInsertPoint(instruction);
  const auto operand = [&](unsigned index) { return position_of(cast<User>(pointer)->getOperand(index)); };
  if (isa<AddrSpaceCastOperator, FreezeInst>(pointer)) return operand(0);
  if (auto* step = dyn_cast<GEPOperator>(pointer)) {
    const Position base = operand(0);
    return {base.object,
            builder.CreateAdd(base.offset, emitGEPOffset(&builder, function_.getDataLayout(), step, true))};
  }
  if (auto* select = dyn_cast<SelectInst>(pointer)) {
    const Position yes = operand(1), no = operand(2);
    return {builder.CreateSelect(select->getCondition(), yes.object, no.object),
            builder.CreateSelect(select->getCondition(), yes.offset, no.offset)};
  }
  if (auto* phi = dyn_cast<PHINode>(pointer)) {
    PHINode *object = builder.CreatePHI(builder.getInt32Ty(), 2), *offset = builder.CreatePHI(builder.getInt64Ty(), 2);
    positions_[pointer] = {object, offset};
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
      const Position incoming = operand(i);
      object->addIncoming(incoming.object, phi->getIncomingBlock(i));
      offset->addIncoming(incoming.offset, phi->getIncomingBlock(i));
    }
    return {object, offset};
  }
  return {builder.getInt32(number_of(pointer).value_or(null_object)), builder.getInt64(0)};
}

}  // namespace weft::compiler
