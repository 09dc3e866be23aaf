#include "compiler/transform/gpu/jam.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <deque>

#include "compiler/analysis/lanes.h"

namespace weft::compiler {

using namespace llvm;

namespace {

// Two parameters that a GPU has no other use for number a work-item within its tile.
constexpr Param lane_number = Param::slot, row_number = Param::active;

/// Rewrites positions as the tile's first plus the lane's or the row's share.
void number_work_items(Function& item, const ThreadTile& tile) {
  IRBuilder<> b(&*item.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const auto move = [&](Param which, Param number, unsigned count, uint64_t step) {
    Argument* first = param(item, which);
    if (count == 1 || step == 0) return;
    const SmallVector<Use*> uses = to_vector(make_pointer_range(first->uses()));
    Value* index = param(item, number);
    Value* share = b.CreateMul(index, ConstantInt::get(index->getType(), step), "", true, true);
    Value* own = nullptr;
    if (which == Param::local) {
      own = b.CreateInBoundsPtrAdd(first, share);
    } else {
      Constant* mask = ConstantInt::getSigned(index->getType(), step == 1 ? -int64_t{count} : -1);
      own = b.CreateAdd(b.CreateAnd(first, mask), share, "", true, true);
    }
    for (Use* use : uses) use->set(own);
  };
  move(tile.lane_axis, lane_number, tile.lanes, tile.lane_step);
  move(Param::local, lane_number, tile.lanes, tile.local_step);
  move(tile.row_axis, row_number, tile.rows, 1);
}

/// The blocks between the end of `start` and `join`, which can be entered only from `start`.
struct Stretch {
  BasicBlock* start = nullptr;
  BasicBlock* join = nullptr;
  SetVector<BasicBlock*> blocks;

  /// Gathers the blocks, and returns one from which the stretch could be entered otherwise, if there is any.
  BasicBlock* gather() {
    blocks.clear();
    const auto add_successors = [&](BasicBlock* block) {
      for (BasicBlock* next : successors(block)) {
        if (next != join) blocks.insert(next);
      }
    };
    add_successors(start);
    for (size_t done = 0; done < blocks.size();) add_successors(blocks[done++]);
    if (blocks.contains(start)) return start;
    for (BasicBlock* block : blocks) {
      for (BasicBlock* from : predecessors(block)) {
        if (from != start && !blocks.contains(from)) return from;
      }
    }
    return nullptr;
  }
};

class Jammer {
 public:
  Jammer(Function& item, const ThreadTile& tile)
      : item_(item),
        tile_(tile),
        lanes_(item, {.lanes = tile.lanes, .rows = tile.rows, .lane_axis = lane_number, .row_axis = row_number}),
        order_(&item),
        copies_(tile.size()) {}

  Function* run() {
    if (!find_stretches()) return nullptr;
    Function* jammed = create_item_function(item_, "tile");
    for (unsigned copy = 0; copy < tile_.size(); ++copy) {
      for (const auto& [from, to] : zip(item_.args(), jammed->args())) copies_[copy][&from] = &to;
      Type* index = param(item_, lane_number)->getType();
      copies_[copy][param(item_, lane_number)] = ConstantInt::get(index, copy % tile_.lanes);
      copies_[copy][param(item_, row_number)] = ConstantInt::get(index, copy / tile_.lanes);
    }
    for (BasicBlock* block : order_) {
      if (!in_turn_.contains(block)) open(*block, *jammed);
    }
    for (BasicBlock* block : order_) {
      if (!in_turn_.contains(block)) fill(*block);
    }
    return jammed;
  }

 private:
  /// The smallest stretch that holds the block's branch.
  std::optional<Stretch> stretch_around(BasicBlock* branching, const PostDominatorTree& after) const {
    const auto next = [&](BasicBlock* block) { return after.getNode(block)->getIDom()->getBlock(); };
    Stretch stretch{branching, next(branching)};
    while (const BasicBlock* way_in = stretch.join ? stretch.gather() : nullptr) {
      if (stretch.start->isEntryBlock() ||
          (way_in != stretch.start && lanes_.dominators().dominates(stretch.join, way_in))) {
        stretch.join = next(stretch.join);
        continue;
      }
      stretch.start = lanes_.dominators().getNode(stretch.start)->getIDom()->getBlock();
      BasicBlock* join = next(stretch.start);
      stretch.join = join ? after.findNearestCommonDominator(join, stretch.join) : nullptr;
      if (stretch.join == stretch.start) stretch.join = join;
    }
    if (!stretch.join || (stretch.start != branching && !stretch.blocks.contains(branching))) return {};
    return stretch;
  }

  bool find_stretches() {
    const PostDominatorTree after(item_);
    for (BasicBlock* block : order_) {
      if (!lanes_.flow().step_of(block).divergent || in_turn_.contains(block)) continue;
      std::optional<Stretch> stretch = stretch_around(block, after);
      if (!stretch || in_turn_.contains(stretch->start)) return false;
      in_turn_.insert_range(stretch->blocks);
      joins_.insert(stretch->join);
      stretches_[stretch->start] = std::move(*stretch);
    }
    const auto is_whole = [&](const auto& entry) {
      return in_turn_.contains(entry.first) || !in_turn_.contains(entry.second.join);
    };
    return all_of(stretches_, is_whole) && none_of(calls_to(Primitive::barrier, item_), [&](const CallInst* barrier) {
             return in_turn_.contains(barrier->getParent());
           });
  }

  /// The first copy that gives the same result as this one.
  unsigned model_of(const Instruction& instruction, unsigned copy) const {
    if (primitive_of(&instruction) == Primitive::barrier || isa<FenceInst>(instruction)) return 0;
    if (instruction.getType()->isVoidTy() || (isa<PHINode>(instruction) && joins_.contains(instruction.getParent())))
      return copy;
    const unsigned lane = copy % tile_.lanes;
    return (lanes_.along(&instruction).is_uniform() ? 0 : lane) +
           (lanes_.across(&instruction).is_uniform() ? 0 : copy - lane);
  }

  Value* in_copy(Value* value, unsigned copy) {
    Value* own = copies_[copy].lookup(value);
    return own ? own : value;
  }

  void for_each_model(Instruction& instruction, function_ref<Value*(unsigned)> make) {
    for (unsigned copy = 0; copy < tile_.size(); ++copy) {
      const unsigned model = model_of(instruction, copy);
      Value* value = model == copy ? make(copy) : in_copy(&instruction, model);
      copies_[copy][&instruction] = value;
    }
  }

  Instruction* clone(const Instruction& instruction, unsigned copy, BasicBlock* into) {
    Instruction* own = instruction.clone();
    own->insertInto(into, into->end());
    for (Use& operand : own->operands()) {
      if (!isa<BasicBlock>(operand)) operand = in_copy(operand, copy);
    }
    return own;
  }

  void open(BasicBlock& block, Function& jammed) {
    BasicBlock* shared = shared_[&block] = BasicBlock::Create(jammed.getContext(), block.getName(), &jammed);
    for (PHINode& phi : block.phis()) {
      for_each_model(phi, [&](unsigned /*copy*/) { return PHINode::Create(phi.getType(), 2, "", shared); });
    }
  }

  void add_arrival(BasicBlock& target, BasicBlock* from, function_ref<Value*(PHINode&, unsigned)> value) {
    for (PHINode& phi : target.phis()) {
      for (unsigned copy = 0; copy < tile_.size(); ++copy) {
        if (model_of(phi, copy) == copy) cast<PHINode>(in_copy(&phi, copy))->addIncoming(value(phi, copy), from);
      }
    }
  }

  void fill(BasicBlock& block) {
    BasicBlock* shared = shared_[&block];
    for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.back().getIterator())) {
      for_each_model(instruction, [&](unsigned copy) { return clone(instruction, copy, shared); });
    }
    if (const auto stretch = stretches_.find(&block); stretch != stretches_.end())
      return run_in_turn(stretch->second, shared);
    Instruction* end = clone(block.back(), 0, shared);
    for (const auto [index, next] : enumerate(successors(&block))) {
      end->setSuccessor(index, shared_[next]);
      add_arrival(*next, shared,
                  [&](PHINode& phi, unsigned copy) { return in_copy(phi.getIncomingValueForBlock(&block), copy); });
    }
  }

  void run_in_turn(const Stretch& stretch, BasicBlock* from) {
    Function* jammed = from->getParent();
    DenseMap<std::pair<PHINode*, unsigned>, Value*> results;
    for (unsigned copy = 0; copy < tile_.size(); ++copy) {
      ValueToValueMapTy& values = copies_[copy];
      SmallVector<BasicBlock*> blocks;
      for (BasicBlock* block : stretch.blocks)
        values[block] = blocks.emplace_back(CloneBasicBlock(block, values, "", jammed));
      BasicBlock* done = BasicBlock::Create(jammed->getContext(), "", jammed);
      values[stretch.start] = from;
      values[stretch.join] = done;
      Instruction* branch = stretch.start->back().clone();
      branch->insertInto(from, from->end());
      RemapInstruction(branch, values, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      remapInstructionsInBlocks(blocks, values);
      for (PHINode& phi : stretch.join->phis()) {
        PHINode* result = PHINode::Create(phi.getType(), 2, "", done);
        for (const auto [block, value] : zip(phi.blocks(), phi.incoming_values())) {
          if (block == stretch.start || stretch.blocks.contains(block))
            result->addIncoming(in_copy(value, copy), cast<BasicBlock>(in_copy(block, copy)));
        }
        results[{&phi, copy}] = result;
      }
      from = done;
    }
    BranchInst::Create(shared_[stretch.join], from);
    add_arrival(*stretch.join, from, [&](PHINode& phi, unsigned copy) { return results[{&phi, copy}]; });
  }

  Function& item_;
  const ThreadTile& tile_;
  const Lanes lanes_;
  const ReversePostOrderTraversal<Function*> order_;
  std::deque<ValueToValueMapTy> copies_;  // Row by row.
  DenseMap<BasicBlock*, BasicBlock*> shared_;
  DenseMap<BasicBlock*, Stretch> stretches_;  // By their starts.
  DenseSet<const BasicBlock*> in_turn_, joins_;
};

}  // namespace

Function* jam(Function& item, const ThreadTile& tile) {
  ValueToValueMapTy unused;
  Function* numbered = CloneFunction(&item, unused);
  number_work_items(*numbered, tile);
  Function* jammed = Jammer(*numbered, tile).run();
  numbered->eraseFromParent();
  return jammed;
}

}  // namespace weft::compiler
