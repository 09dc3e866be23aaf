#include "compiler/transform/trim_fills.h"

#include <llvm/Analysis/ScalarEvolutionPatternMatch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/analysis/loop_analyses.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// Keeps the start and the length of a fill multiples of its widest store.
constexpr uint64_t fill_granularity = 16;

struct ArrayAccesses {
  SmallVector<LoadInst*> loads;
  SmallVector<Instruction*> writes;
};

/// Nothing if the variable's address is used in any other way.
std::optional<ArrayAccesses> find_array_accesses(AllocaInst& variable) {
  ArrayAccesses accesses;
  for (SmallVector<Value*> pointers{&variable}; !pointers.empty();) {
    for (const Use& use : pointers.pop_back_val()->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst>(user)) {
        pointers.push_back(user);
      } else if (auto* load = dyn_cast<LoadInst>(user)) {
        accesses.loads.push_back(load);
      } else if (isa<StoreInst>(user) ? use.getOperandNo() == 1 : isa<MemIntrinsic>(user) && use.getOperandNo() == 0) {
        accesses.writes.push_back(user);
      } else {
        return {};
      }
    }
  }
  return accesses;
}

class FillTrimmer {
 public:
  explicit FillTrimmer(Function& item) : analyses_(item) {}

  void trim_fill(MemSetInst& fill) {
    const std::optional<ArrayAccesses> accesses = find_array_accesses(*cast<AllocaInst>(fill.getRawDest()));
    if (!accesses) return;
    uint64_t end = 0;
    for (LoadInst* load : accesses->loads) end = std::max(end, get_reach(*load));
    uint64_t begin = end != 0 ? get_overwritten_prefix(fill, *accesses) : 0;
    const uint64_t length = cast<ConstantInt>(fill.getLength())->getZExtValue();
    if (begin >= std::min(end, length)) {
      fill.eraseFromParent();
      return;
    }
    begin = alignDown(begin, fill_granularity);
    fill.setLength(std::min(alignTo(std::min(end, length), fill_granularity), length) - begin);
    if (begin == 0) return;
    IRBuilder<> builder(&fill);
    fill.setDest(builder.CreateInBoundsPtrAdd(fill.getRawDest(), builder.getInt64(begin)));
    fill.setDestAlignment(commonAlignment(fill.getDestAlign().valueOrOne(), begin));
  }

 private:
  const SCEV* get_offset(Value* pointer) {
    return analyses_.evolution.removePointerBase(analyses_.evolution.getSCEV(pointer));
  }

  static uint64_t get_size(Instruction& access) {
    return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  }

  /// The offset past the last byte that the load may read.
  uint64_t get_reach(LoadInst& load) {
    const int64_t max_offset =
        analyses_.evolution.getSignedRangeMax(get_offset(load.getPointerOperand())).getSExtValue();
    return static_cast<uint64_t>(std::max<int64_t>(max_offset, 0)) + get_size(load);
  }

  /// Bytes that a write has certainly written wherever `completion` dominates.
  struct WrittenRange {
    uint64_t offset, size;
    const Instruction* completion;
  };

  /// For a write at a constant offset, and for a store that walks up the array in a counted loop.
  std::optional<WrittenRange> get_written_range(Instruction& write, const MemSetInst& fill) {
    using namespace SCEVPatternMatch;
    const auto* block = dyn_cast<MemIntrinsic>(&write);
    if (block && !isa<ConstantInt>(block->getLength())) return {};
    const uint64_t size = block ? cast<ConstantInt>(block->getLength())->getZExtValue() : get_size(write);
    const SCEV* offset = get_offset(write.getOperand(block ? 0 : 1));
    const APInt* start = nullptr;
    if (SCEVPatternMatch::match(offset, m_scev_APInt(start))) return WrittenRange{start->getZExtValue(), size, &write};

    const Loop* loop = analyses_.loops.getLoopFor(write.getParent());
    const BasicBlock* latch = loop && !loop->contains(&fill) ? loop->getLoopLatch() : nullptr;
    const BasicBlock* exit = latch && latch == loop->getExitingBlock() ? loop->getExitBlock() : nullptr;
    const auto walks_up = m_scev_AffineAddRec(m_scev_APInt(start), m_scev_SpecificInt(size), m_SpecificLoop(loop));
    if (!exit || !exit->getSinglePredecessor() || !analyses_.dominators.dominates(write.getParent(), latch) ||
        !SCEVPatternMatch::match(offset, walks_up)) {
      return {};
    }
    return WrittenRange{start->getZExtValue(), size * analyses_.evolution.getSmallConstantTripCount(loop),
                        &exit->front()};
  }

  /// How many bytes from the array's start are written between the fill and every load.
  uint64_t get_overwritten_prefix(const MemSetInst& fill, const ArrayAccesses& accesses) {
    const DominatorTree& dominators = analyses_.dominators;
    Instruction* before_loads = accesses.loads.front();
    for (LoadInst* load : accesses.loads) before_loads = dominators.findNearestCommonDominator(before_loads, load);
    SmallVector<WrittenRange> ranges;
    for (Instruction* write : accesses.writes) {
      const std::optional<WrittenRange> range = get_written_range(*write, fill);
      if (range && dominators.dominates(&fill, write) &&
          (range->completion == before_loads || dominators.dominates(range->completion, before_loads))) {
        ranges.push_back(*range);
      }
    }
    std::ranges::sort(ranges, {}, &WrittenRange::offset);
    uint64_t prefix = 0;
    for (const WrittenRange& range : ranges) {
      if (range.offset <= prefix) prefix = std::max(prefix, range.offset + range.size);
    }
    return prefix;
  }

  LoopAnalyses analyses_;
};

}  // namespace

void trim_fills(Function& item) {
  SmallVector<MemSetInst*> fills;
  for (Instruction& instruction : instructions(item)) {
    auto* fill = dyn_cast<MemSetInst>(&instruction);
    if (fill && isa<AllocaInst>(fill->getRawDest()) && isa<ConstantInt>(fill->getLength())) fills.push_back(fill);
  }
  if (fills.empty()) return;
  FillTrimmer trimmer(item);
  for (MemSetInst* fill : fills) trimmer.trim_fill(*fill);
}

}  // namespace weft::compiler
