#include "compiler/transform/split_regions.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/analysis/barrier_liveness.h"
#include "compiler/analysis/lanes.h"
#include "compiler/transform/shrink_live_values.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// Where a value waits at a barrier.
struct Home {
  Type* type;
  bool uniform;
  uint64_t offset;
  SmallBitVector barriers;  // Where it is taken.
};

Type* stored_type(Type* type) { return type->isIntegerTy(1) ? Type::getInt32Ty(type->getContext()) : type; }

class Splitter {
 public:
  Splitter(Function& item, CallInst* yield, uint64_t slots, Arena& scratch)
      : item_(item), yield_(yield), slots_(slots), scratch_(scratch), barriers_(calls_to(Primitive::barrier, item)) {
    for (const auto [index, barrier] : enumerate(barriers_)) barrier_in_[barrier->getParent()] = index;
    state_.allocate(sizeof(GroupState), Align(8));
  }

  Regions run() {
    const Lanes group(item_, {.whole_group = true});
    ragged_ =
        yield_ || any_of(barriers_, [&](CallInst* b) { return !group.flow().step_of(b->getParent()).pending.empty(); });
    if (ragged_) standing_ = new_home(Type::getInt32Ty(item_.getContext()), false);
    live_ = find_live_across_barriers(item_, barriers_);
    assign_homes(group);
    for (unsigned i = 0; i < barriers_.size(); ++i) save_at(i);

    Regions regions;
    for (unsigned id = 0; id <= barriers_.size(); ++id) regions.list.push_back(build_region(id));
    regions.state_bytes = state_.size();
    if (yield_) regions.after_yield = barrier_in_[yield_->getParent()] + 1;
    return regions;
  }

 private:
  unsigned new_home(Type* type, bool uniform) {
    const uint64_t bytes = item_.getDataLayout().getTypeAllocSize(stored_type(type));
    const Align alignment = item_.getDataLayout().getABITypeAlign(stored_type(type));
    const uint64_t offset = uniform ? state_.allocate(bytes, alignment)
                                    : scratch_.allocate(bytes * slots_ + 64, std::max(alignment, Align(64)));
    homes_.push_back({type, uniform, offset, SmallBitVector(barriers_.size())});
    return homes_.size() - 1;
  }

  /// A phi shares its home with the values that feed it where it can, so that passing through costs no copy.
  void assign_homes(const Lanes& group) {
    for (const LiveValue& live : live_) {
      const bool uniform = group.is_uniform(live.value);
      SmallSetVector<const Value*, 8> related;
      related.insert(live.value);
      for (size_t i = 0; i < related.size() && i < 16 && !uniform; ++i) {
        if (const auto* phi = dyn_cast<PHINode>(related[i])) related.insert_range(phi->operand_values());
        if (!isa<Instruction>(related[i])) continue;
        for (const User* user : related[i]->users()) {
          if (isa<PHINode>(user)) related.insert(user);
        }
      }
      const auto* sharer = find_if(related, [&](const Value* other) {
        const auto known = home_of_.find(other);
        return known != home_of_.end() && !homes_[known->second].uniform &&
               !homes_[known->second].barriers.anyCommon(live.barriers);
      });
      const unsigned home = sharer != related.end() ? home_of_[*sharer] : new_home(live.value->getType(), uniform);
      homes_[home].barriers |= live.barriers;
      home_of_[live.value] = home;
    }
  }

  static Value* in_state(IRBuilder<>& builder, Param which, uint64_t offset) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), param(*builder.GetInsertBlock()->getParent(), which),
                                              offset);
  }

  static Value* address(IRBuilder<>& builder, const Home& home, Param state) {
    if (home.uniform) return in_state(builder, state, home.offset);
    return builder.CreateInBoundsGEP(stored_type(home.type), in_state(builder, Param::scratch, home.offset),
                                     param(*builder.GetInsertBlock()->getParent(), Param::slot));
  }

  void note_exit(IRBuilder<>& builder, GroupState::Exit kind, unsigned region) {
    if (kind == GroupState::at_barrier) {
      builder.CreateStore(builder.getInt32(region), in_state(builder, Param::state_out, offsetof(GroupState, next)));
    }
    if (kind == GroupState::returned && !ragged_) return;
    Value* reached = in_state(builder, Param::state_out, offsetof(GroupState, reached));
    builder.CreateStore(
        ragged_ ? builder.CreateOr(builder.CreateLoad(builder.getInt32Ty(), reached), kind) : builder.getInt32(kind),
        reached);
    if (ragged_) builder.CreateStore(builder.getInt32(region), address(builder, homes_[standing_], Param::state_out));
  }

  void save_at(unsigned barrier) {
    IRBuilder<> builder(barriers_[barrier]);
    for (const LiveValue& live : live_) {
      if (!live.barriers[barrier]) continue;
      const Home& home = homes_[home_of_[live.value]];
      Value* value = builder.CreateSExtOrBitCast(live.value, stored_type(home.type));
      saves_[live.value].push_back(builder.CreateStore(value, address(builder, home, Param::state_out)));
    }
    note_exit(builder, barriers_[barrier] == yield_ ? GroupState::yielded : GroupState::at_barrier, barrier + 1);
  }

  /// Ends the entry block with a return for the work-items that stand elsewhere.
  void admit(IRBuilder<>& builder, unsigned id) {
    Function* function = builder.GetInsertBlock()->getParent();
    const auto block = [&](const char* name) { return BasicBlock::Create(item_.getContext(), name, function); };
    BasicBlock *check = block("check"), *admitted = block("admitted"), *elsewhere = block("elsewhere");
    Value* others =
        builder.CreateLoad(builder.getInt32Ty(), in_state(builder, Param::state_in, offsetof(GroupState, reached)));
    builder.CreateCondBr(builder.CreateIsNull(others), admitted, check);
    builder.SetInsertPoint(check);
    Value* standing = builder.CreateLoad(builder.getInt32Ty(), address(builder, homes_[standing_], Param::state_in));
    builder.CreateCondBr(builder.CreateICmpEQ(standing, builder.getInt32(id)), admitted, elsewhere);
    IRBuilder<>(elsewhere).CreateRetVoid();
    builder.SetInsertPoint(admitted);
  }

  Region build_region(unsigned id) {
    Region region{create_item_function(item_, "region" + Twine(id))};
    SetVector<BasicBlock*> blocks;
    blocks.insert(id == 0 ? &item_.getEntryBlock() : barriers_[id - 1]->getParent()->getSingleSuccessor());
    for (size_t i = 0; i < blocks.size(); ++i) {
      const auto barrier = barrier_in_.find(blocks[i]);
      if (barrier == barrier_in_.end())
        blocks.insert_range(successors(blocks[i]));
      else
        region.successors.push_back(barrier->second + 1);
    }

    IRBuilder<> builder(BasicBlock::Create(item_.getContext(), "entry", region.function));
    if (ragged_ && id != 0) admit(builder, id);
    ValueToValueMapTy copies;
    for (const auto& [old, made] : zip(item_.args(), region.function->args())) copies[&old] = &made;
    for (BasicBlock* block : blocks) copies[block] = CloneBasicBlock(block, copies, "", region.function);
    SmallVector<std::pair<Instruction*, Value*>> restored;
    for (const LiveValue& live : live_) {
      if (id == 0 || !live.barriers[id - 1]) continue;
      const Home& home = homes_[home_of_[live.value]];
      Value* stored = builder.CreateLoad(stored_type(home.type), address(builder, home, Param::state_in));
      restored.emplace_back(live.value, stored->getType() == home.type ? stored : builder.CreateIsNeg(stored));
      if (!blocks.contains(live.value->getParent())) copies[live.value] = restored.back().second;
    }
    BasicBlock* entry = builder.CreateBr(cast<BasicBlock>(copies[blocks[0]]))->getParent();

    const bool may_go_on = !region.successors.empty();
    for (BasicBlock* block : blocks) finish_block(*cast<BasicBlock>(copies[block]), *block, blocks, copies, may_go_on);
    for (const auto& [value, loaded] : restored) {
      if (blocks.contains(value->getParent())) {
        merge_definitions(*cast<Instruction>(copies[value]), *loaded, *entry);
        continue;
      }
      for (StoreInst* save : saves_[value]) {
        if (blocks.contains(save->getParent())) cast<Instruction>(copies[save])->eraseFromParent();
      }
    }
    return region;
  }

  void finish_block(BasicBlock& copy, BasicBlock& original, const SetVector<BasicBlock*>& blocks,
                    ValueToValueMapTy& copies, bool notes_return) {
    for (PHINode& phi : copy.phis()) {
      phi.removeIncomingValueIf([&](unsigned i) { return !blocks.contains(phi.getIncomingBlock(i)); }, false);
    }
    if (barrier_in_.contains(&original)) {
      copy.back().eraseFromParent();
      copy.back().eraseFromParent();
      IRBuilder<>(&copy).CreateRetVoid();
    }
    for (Instruction& instruction : copy) RemapInstruction(&instruction, copies, RF_NoModuleLevelChanges);
    if (isa<ReturnInst>(original.back()) && notes_return) {
      IRBuilder<> builder(&copy.back());
      note_exit(builder, GroupState::returned, 0);
    }
  }

  /// For a value that the region both receives and, in a loop around the barrier, computes anew.
  static void merge_definitions(Instruction& computed, Value& loaded, BasicBlock& entry) {
    SSAUpdater updater;
    updater.Initialize(computed.getType(), computed.getName());
    updater.AddAvailableValue(&entry, &loaded);
    updater.AddAvailableValue(computed.getParent(), &computed);
    for (Use* use : to_vector(make_pointer_range(computed.uses()))) updater.RewriteUseAfterInsertions(*use);
  }

  Function& item_;
  CallInst* yield_;
  uint64_t slots_;
  Arena& scratch_;
  Arena state_;
  SmallVector<CallInst*> barriers_;
  DenseMap<const BasicBlock*, unsigned> barrier_in_;
  bool ragged_ = false;
  unsigned standing_ = 0;  // The home of the region that each work-item waits for; 0 once it has returned.
  std::vector<LiveValue> live_;
  std::vector<Home> homes_;
  DenseMap<const Value*, unsigned> home_of_;
  DenseMap<const Value*, SmallVector<StoreInst*>> saves_;
};

}  // namespace

Regions split_regions(Function& item, CallInst* yield, uint64_t slots, Arena& scratch, Optimiser& optimiser) {
  const SmallVector<CallInst*> barriers = calls_to(Primitive::barrier, item);
  if (barriers.empty()) return {.list = {{&item}}};
  optimiser.canonicalise(item);
  for (CallInst* barrier : calls_to(Primitive::barrier, item)) SplitBlock(barrier->getParent(), barrier->getNextNode());
  shrink_live_values(item);
  optimiser.run(item, "dce");
  return Splitter(item, yield, slots, scratch).run();
}

}  // namespace weft::compiler
