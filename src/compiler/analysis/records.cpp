#include "compiler/analysis/records.h"

#include <map>

#include "compiler/analysis/address.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr unsigned record_bytes = 16;
constexpr size_t most_open_groups = 64;

/// Accesses a constant apart, with nothing between them that keeps them from moving together.
struct Group {
  AddressSum address;
  unsigned size;
  bool stores;
  std::map<int64_t, Instruction*> members;

  bool overlaps(int64_t offset, unsigned bytes) const {
    const auto next = members.upper_bound(offset - size);
    return next != members.end() && next->first < offset + bytes;
  }
};

void cut_into_records(const Group& group, unsigned most_fields, std::vector<Record>& records) {
  for (auto member = group.members.begin(); member != group.members.end();) {
    Record record;
    for (const int64_t start = member->first; member != group.members.end(); ++member) {
      const auto [offset, access] = *member;
      const size_t field = (offset - start) / group.size;
      if ((offset - start) % group.size != 0 || field >= most_fields) break;
      if (group.stores && field != record.fields.size()) break;
      record.fields.resize(field);
      record.fields.push_back(access);
      if (!record.place || access->comesBefore(record.place) != group.stores) record.place = access;
    }
    if (record.fields.size() > 1) records.push_back(std::move(record));
  }
}

}  // namespace

unsigned element_size(const Type* type) {
  if (type->isPointerTy()) return 8;
  if (!type->isIntegerTy() && !type->isFloatingPointTy()) return 0;
  const unsigned bits = type->getScalarSizeInBits();
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits / 8 : 0;
}

std::vector<Record> find_records(BasicBlock& block, const Lanes& lanes) {
  std::vector<Record> records;
  std::vector<Group> open;
  const auto close_if = [&](auto condition) {
    std::erase_if(open, [&](const Group& group) {
      if (!condition(group)) return false;
      cut_into_records(group, std::min(record_bytes / group.size, lanes.tile().lanes), records);
      return true;
    });
  };
  const auto always = [](const auto&) { return true; };
  for (Instruction& access : block) {
    if (!access.mayReadOrWriteMemory()) continue;
    Value* pointer = getLoadStorePointerOperand(&access);
    const unsigned size = pointer ? element_size(getLoadStoreType(&access)) : 0;
    if (size == 0 || access.isVolatile() || access.isAtomic() || open.size() > most_open_groups) close_if(always);
    if (size == 0 || access.isVolatile() || access.isAtomic()) continue;
    const Shape& shape = lanes.along(pointer);
    const bool is_candidate = !shape.is_uniform() && !shape.has_stride(size);
    if (!is_candidate && open.empty()) continue;

    const bool stores = isa<StoreInst>(access);
    AddressSum address = address_sum(pointer, block.getDataLayout(), lanes.tile().small_objects, always);
    close_if([&](const Group& group) {
      if (!stores && !group.stores) return false;
      // A store may pass other bytes of its record; a later load of the group could not pass this store.
      if (group.stores && group.address.is_beside(address)) return group.overlaps(address.constant, size);
      return any_of(group.members, [&](const auto& member) { return may_alias(*member.second, access); });
    });
    if (!is_candidate) continue;
    auto group = std::ranges::find_if(open, [&](const Group& other) {
      return other.stores == stores && other.size == size && other.address.is_beside(address);
    });
    const int64_t offset = address.constant;
    if (group == open.end()) group = open.insert(group, {std::move(address), size, stores});
    group->members.emplace(offset, &access);
  }
  close_if(always);
  return records;
}

}  // namespace weft::compiler
