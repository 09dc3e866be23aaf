#include "compiler/transform/outline_waits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

#include "compiler/analysis/item.h"
#include "compiler/analysis/waiting.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool stays_in_item(const Instruction& instruction) {
  return isa<ReturnInst, AllocaInst>(instruction) || primitive_of(&instruction) != Primitive::none;
}

/// The largest region with `header` as its only entry and no instruction that must stay.
SetVector<BasicBlock*> find_serial_region(BasicBlock& header, const DominatorTree& dominators) {
  if (header.isEntryBlock() || stays_in_item(header.front())) return {};
  SetVector<BasicBlock*> blocks;
  blocks.insert(&header);
  for (size_t index = 0; index < blocks.size(); ++index) {
    for (BasicBlock* next : successors(blocks[index])) {
      if (dominators.dominates(&header, next) && !stays_in_item(next->front())) blocks.insert(next);
    }
  }
  const auto has_other_entry = [&](BasicBlock* block) {
    return any_of(predecessors(block),
                  [&](BasicBlock* from) { return !blocks.contains(from) && dominators.dominates(&header, from); });
  };
  for (auto found = find_if(blocks, has_other_entry); found != blocks.end(); found = find_if(blocks, has_other_entry)) {
    if (*found == &header) return {};  // The loop holds a primitive, so its lanes wait together.
    blocks.erase(found);
  }
  return blocks;
}

}  // namespace

void outline_waits(Function& item) {
  SplitBlock(&item.getEntryBlock(), &item.getEntryBlock().front());
  for (Instruction* instruction : to_vector(make_pointer_range(make_filter_range(instructions(item), stays_in_item)))) {
    SplitBlock(instruction->getParent(), instruction);
    if (!instruction->isTerminator()) SplitBlock(instruction->getParent(), instruction->getNextNode());
  }
  for (BasicBlock* header : find_waiting_loop_headers(item)) {
    if (header->getParent() != &item) continue;
    // The region begins as early as it can, since a first attempt at the lock may precede the loop.
    const DominatorTree dominators(item);
    SetVector<BasicBlock*> blocks;
    for (const DomTreeNode* node = dominators.getNode(header); node; node = node->getIDom()) {
      SetVector<BasicBlock*> larger = find_serial_region(*node->getBlock(), dominators);
      if (!larger.contains(header)) break;
      blocks = std::move(larger);
    }
    if (!blocks.empty()) CodeExtractor(blocks.getArrayRef()).extractCodeRegion(CodeExtractorAnalysisCache(item));
  }
}

}  // namespace weft::compiler
