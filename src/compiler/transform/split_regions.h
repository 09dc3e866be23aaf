#pragma once

#include <vector>

#include "compiler/transform/arena.h"
#include "compiler/transform/optimiser.h"

namespace llvm {
class CallInst;
}

namespace weft::compiler {

/// The code that a work-item runs from the kernel's start, or from a barrier, to the next barrier or the end.
struct Region {
  llvm::Function* function = nullptr;
  std::vector<unsigned> successors;
};

/// The first words of a group's state; its uniform values follow.
struct GroupState {
  enum Exit : uint32_t { yielded = 1, at_barrier = 2, returned = 4 };

  uint32_t next;     // The region that follows the barrier.
  uint32_t reached;  // The kinds of exit at which work-items wait. Whoever resumes them clears the bit.
};

struct Regions {
  std::vector<Region> list;  // The first begins the kernel.
  uint64_t state_bytes = sizeof(GroupState);
  unsigned after_yield = 0;  // The region that follows the yield, if there is one.
};

/// Splits the item function at its barriers. Running each region for all work-items, and then the region that they
/// name, is right for any control flow that the language allows.
///
/// A value that lives across a barrier is kept in the group's state if it is uniform, and otherwise in scratch, for
/// each of `slots` work-items. Where some work-items may return before a barrier that others reach, or where there is a
/// `yield`, each also notes where it stands, and sits out the other regions.
Regions split_regions(llvm::Function& item, llvm::CallInst* yield, uint64_t slots, Arena& scratch,
                      Optimiser& optimiser);

}  // namespace weft::compiler
