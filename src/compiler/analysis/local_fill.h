// What a region's work-items together put into local memory.
#pragma once

#include "compiler/analysis/group_sums.h"
#include "compiler/launch_range.h"

namespace weft::compiler {

struct GroupAddress {
  llvm::Value* root = nullptr;
  GroupSum offset;

  bool is_beside(const GroupAddress& other) const {
    return root == other.root && offset.factors == other.offset.factors;
  }
};

/// A constant; or a load from global or constant memory, and the steps that lead on from it. A step is a conversion,
/// or arithmetic with a constant on its right.
struct FillElement {
  llvm::Value* origin = nullptr;
  GroupAddress source;
  llvm::SmallVector<llvm::Instruction*, 2> steps;

  llvm::Type* type() const { return steps.empty() ? origin->getType() : steps.back()->getType(); }
};

struct LocalFill {
  GroupAddress base;
  std::map<int64_t, FillElement> elements;  // By their bytes from the base. None overlaps another.
};

/// Follows each work-item of a whole group through the region, with `sums` deciding what depends on the group.
/// Gives nothing unless all that the region does to local and global memory is to store such elements.
std::optional<LocalFill> find_local_fill(llvm::Function& region, const Size3& local_size, GroupSums& sums);

}  // namespace weft::compiler
