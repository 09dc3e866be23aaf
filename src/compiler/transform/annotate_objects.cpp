#include "compiler/transform/annotate_objects.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

#include <map>
#include <set>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/transform/isolate_kernel.h"

namespace weft::compiler {

using namespace llvm;

namespace {

SmallVector<const Value*> objects_behind(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  erase_if(objects, [](const Value* object) { return isa<ConstantPointerNull, UndefValue>(object); });
  return objects;
}

/// Where in the record the object's address comes from, as a pointer or as an integer.
std::optional<uint64_t> source_in_record(const Value* object) {
  return record_offset(isa<IntToPtrInst>(object) ? cast<Instruction>(object)->getOperand(0) : object);
}

std::optional<size_t> argument_of(const Value* object, const KernelInfo& kernel) {
  const std::optional<uint64_t> offset = source_in_record(object);
  for (const auto [index, argument] : enumerate(kernel.args)) {
    const bool is_memory = is_contained({ArgKind::global, ArgKind::constant, ArgKind::image}, argument.kind);
    if (is_memory && offset == record_offset_of(argument)) return index;
  }
  return {};
}

/// Tells objects apart: a variable, or with none an argument's index.
using ObjectKey = std::pair<const Value*, size_t>;

std::optional<ObjectKey> key_of(const Value* object, const KernelInfo& kernel, const Facts& facts) {
  if (const auto index = argument_of(object, kernel)) {
    return ObjectKey(nullptr, facts.traits.overlapping & Traits::bit_of(*index) ? ~size_t{0} : *index);
  }
  const auto* variable = dyn_cast<GlobalVariable>(object);
  if (isa<Argument>(object) || (variable && variable->getAddressSpace() == WEFT_LOCAL)) return ObjectKey(object, 0);
  return {};
}

}  // namespace

Value* accessed_pointer(Instruction& instruction) {
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return instruction.getOperand(0);
  return getLoadStorePointerOperand(&instruction);
}

std::optional<size_t> argument_behind(const Value* pointer, const KernelInfo& kernel) {
  const SmallVector<const Value*> objects = objects_behind(pointer);
  return objects.size() == 1 ? argument_of(objects[0], kernel) : std::nullopt;
}

void annotate_objects(Function& item, const KernelInfo& kernel, const Facts& facts) {
  MapVector<ObjectKey, unsigned> numbers;
  std::map<std::set<unsigned>, SmallVector<Instruction*>> accesses;
  for (Instruction& instruction : instructions(item)) {
    const Value* pointer = accessed_pointer(instruction);
    if (!pointer || record_offset(&instruction)) continue;
    std::set<unsigned> reached;
    const bool all_known = all_of(objects_behind(pointer), [&](const Value* object) {
      const std::optional<ObjectKey> key = key_of(object, kernel, facts);
      if (key) reached.insert(numbers.try_emplace(*key, numbers.size()).first->second);
      return key.has_value();
    });
    if (all_known && !reached.empty()) accesses[reached].push_back(&instruction);
  }
  MDBuilder metadata(item.getContext());
  MDNode* domain = metadata.createAnonymousAliasScopeDomain();
  SmallVector<Metadata*> scopes;
  while (scopes.size() < numbers.size()) scopes.push_back(metadata.createAnonymousAliasScope(domain));
  for (const auto& [reached, instructions] : accesses) {
    std::array<SmallVector<Metadata*>, 2> lists;
    for (const auto [number, scope] : enumerate(scopes)) lists[reached.count(number)].push_back(scope);
    MDNode *outside = MDNode::get(item.getContext(), lists[0]), *inside = MDNode::get(item.getContext(), lists[1]);
    for (Instruction* instruction : instructions) {
      instruction->setMetadata(LLVMContext::MD_alias_scope, inside);
      instruction->setMetadata(LLVMContext::MD_noalias, outside);
    }
  }
}

bool follows_pointers(Function& item, const KernelInfo& kernel) {
  return any_of(instructions(item), [&](Instruction& instruction) {
    const Value* pointer = accessed_pointer(instruction);
    if (!pointer || is_contained({WEFT_LOCAL, WEFT_PRIVATE}, pointer->getType()->getPointerAddressSpace()))
      return false;
    return any_of(objects_behind(pointer), [&](const Value* object) {
      return !isa<Argument, AllocaInst, GlobalVariable>(object) && !argument_of(object, kernel);
    });
  });
}

}  // namespace weft::compiler
