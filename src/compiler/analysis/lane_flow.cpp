#include "compiler/analysis/lane_flow.h"

#include <llvm/ADT/PostOrderIterator.h>

namespace weft::compiler {

using namespace llvm;

namespace {

bool add_all(LaneFlow::Steps& set, ArrayRef<unsigned> more) {
  const size_t before = set.size();
  for (const unsigned step : more) {
    auto* place = lower_bound(set, step);
    if (place == set.end() || *place != step) set.insert(place, step);
  }
  return set.size() != before;
}

}  // namespace

LaneFlow::LaneFlow(Function& function, const DominatorTree& dominators, const LoopInfo& loops) {
  // A walk of the dominator tree, in which the blocks after a loop hang from its back edge.
  using Node = PointerIntPair<BasicBlock*, 1, bool>;
  DenseMap<Node, SmallVector<Node, 2>> children;
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    if (block->isEntryBlock()) continue;
    Node parent(dominators.getNode(block)->getIDom()->getBlock(), false);
    for (const Loop* loop = loops.getLoopFor(parent.getPointer()); loop && !loop->contains(block);
         loop = loop->getParentLoop()) {
      parent = Node(loop->getHeader(), true);
    }
    children[parent].emplace_back(block, false);
  }
  for (SmallVector<Node> stack{Node(&function.getEntryBlock(), false)}; !stack.empty();) {
    const Node node = stack.pop_back_val();
    BasicBlock* block = node.getPointer();
    (node.getInt() ? back_edge_ : index_)[block] = steps_.size();
    steps_.push_back({.block = block, .is_back_edge = node.getInt()});
    if (!node.getInt() && loops.isLoopHeader(block)) stack.emplace_back(block, true);
    append_range(stack, reverse(children[node]));
  }
}

bool LaneFlow::mark_divergent(const BasicBlock* block) {
  return !std::exchange(steps_[index_of(block)].divergent, true);
}

unsigned LaneFlow::target(const BasicBlock* from, const BasicBlock* to) const {
  return index_of(to) <= index_of(from) ? back_edge_.at(to) : index_of(to);
}

unsigned LaneFlow::next(const Step& step, ArrayRef<unsigned> targets) {
  unsigned first = step.pending.empty() ? ~0U : step.pending.front();
  for (const unsigned target : targets) first = std::min(first, target);
  return first;
}

void LaneFlow::route(const Step& from, ArrayRef<unsigned> targets) {
  for (const unsigned target : targets) steps_[target].is_join |= is_contained(from.pending, target);
  Steps all = from.pending;
  add_all(all, targets);
  const ArrayRef waiting = ArrayRef(all).drop_front();
  add_all(steps_[all.front()].pending, waiting);
  for (const unsigned step : waiting) steps_[step].may_be_empty = true;
  if (targets.size() > 1) steps_[all.front()].may_be_empty = true;
}

void LaneFlow::update() {
  // Lanes that wait outside a loop at its back edge wait throughout the next iteration, hence the repetition.
  for (bool again = true; again;) {
    again = false;
    for (Step& step : steps_) {
      step.may_be_empty &= !step.pending.empty();
      if (step.may_be_empty) route(step, {});
      if (step.is_back_edge) {
        again |= add_all(steps_[index_of(step.block)].pending, step.pending);
        continue;
      }
      Steps targets;
      for (const BasicBlock* successor : successors(step.block)) targets.push_back(target(step.block, successor));
      if (step.divergent) {
        route(step, targets);
      } else {
        for (const unsigned one : targets) route(step, one);
      }
    }
  }
}

}  // namespace weft::compiler
