#include "compiler/transform/tile_loops.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu_variant.h"

namespace weft::compiler {

using namespace llvm;

namespace {

class LoopBuilder {
 public:
  LoopBuilder(const Regions& regions, ArrayRef<RegionCode> code, const Geometry& geometry, const Facts& facts)
      : regions_(regions),
        code_(code),
        geometry_(geometry),
        facts_(facts),
        model_(*regions.list[0].function),
        index_(param(model_, Param::x)->getType()),
        b_(model_.getContext()) {
    arguments_.fill(number(0));
  }

  Function* run() {
    Type* record = param(model_, Param::record)->getType();
    auto* type = FunctionType::get(
        b_.getVoidTy(), {record, b_.getPtrTy(), param(model_, Param::local)->getType(), b_.getPtrTy()}, false);
    entry_ = Function::Create(type, GlobalValue::ExternalLinkage, entry_name, model_.getParent());
    entry_->setDoesNotThrow();
    for (Argument& argument : entry_->args()) argument.addAttr(Attribute::NoAlias);
    AttrBuilder record_attributes(b_.getContext(),
                                  model_.getAttributes().getParamAttrs(static_cast<unsigned>(Param::record)));
    entry_->addParamAttrs(0, record_attributes);
    for (const unsigned i : {2, 3}) entry_->addParamAttr(i, Attribute::getWithAlignment(b_.getContext(), Align(128)));

    b_.SetInsertPoint(block("entry"));
    set(Param::record, entry_->getArg(0));
    set(Param::local, entry_->getArg(2));
    set(Param::scratch, entry_->getArg(3));
    for (const Param state : {Param::state_in, Param::state_out}) {
      AllocaInst* memory = b_.CreateAlloca(ArrayType::get(b_.getInt8Ty(), regions_.state_bytes));
      memory->setAlignment(Align(128));
      set(state, memory);
    }
    each_block(3);
    b_.CreateRetVoid();
    return entry_;
  }

 private:
  Constant* number(uint64_t value) const { return ConstantInt::get(index_, value); }
  BasicBlock* block(const Twine& name) { return BasicBlock::Create(b_.getContext(), name, entry_); }
  void set(Param which, Value* value) { arguments_[std::to_underlying(which)] = value; }
  Value* get(Param which) const { return arguments_[std::to_underlying(which)]; }
  Value* call(Function* function) { return b_.CreateCall(function, arguments_); }
  Value* add(Value* a, Value* b) { return b_.CreateAdd(a, b, "", true, facts_.traits.small_range); }
  Value* smaller(Value* a, Value* b) { return b_.CreateSelect(b_.CreateICmpULT(a, b), a, b); }

  Value* load_size(Value* base, size_t field, unsigned d) {
    LoadInst* load = b_.CreateLoad(index_, b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), base, field + size_t{8} * d));
    if (facts_.traits.small_range) {
      load->setMetadata(LLVMContext::MD_range, MDBuilder(b_.getContext()).createRange(number(0), number(small_limit)));
    }
    return load;
  }

  Value* launch_size(size_t field, unsigned d) {
    const uint64_t known = facts_.known_size(field, d);
    return known != 0 ? number(known) : load_size(get(Param::record), field, d);
  }

  /// Runs `body` from `begin` on, at least once, for as long as what it returns is below `end`.
  void loop(Value* begin, Value* end, function_ref<Value*(Value*)> body) {
    BasicBlock *before = b_.GetInsertBlock(), *top = block("loop");
    b_.CreateBr(top);
    b_.SetInsertPoint(top);
    PHINode* counter = b_.CreatePHI(index_, 2);
    Value* next = body(counter);
    counter->addIncoming(begin, before);
    counter->addIncoming(next, b_.GetInsertBlock());
    BasicBlock* after = block("after");
    b_.CreateCondBr(b_.CreateICmpULT(next, end), top, after);
    b_.SetInsertPoint(after);
  }

  void step(Value* begin, Value* end, uint64_t by, function_ref<void(Value*)> body) {
    const auto *first = dyn_cast<ConstantInt>(begin), *last = dyn_cast<ConstantInt>(end);
    if (first && last && first->getZExtValue() + by >= last->getZExtValue()) return body(begin);
    loop(begin, end, [&](Value* at) { return body(at), add(at, number(by)); });
  }

  /// Loops over the groups or blocks of the box in the first `dimensions` of the order.
  void each_block(unsigned dimensions) {
    if (dimensions == 0) return run_regions();
    const unsigned d = geometry_.order[dimensions - 1];
    const bool is_single = facts_.global_size(d) == 1;
    Value* begin = is_single ? number(0) : load_size(entry_->getArg(1), offsetof(Box, begin), d);
    Value* end = is_single ? number(1) : load_size(entry_->getArg(1), offsetof(Box, end), d);
    const auto inside = [&](Value* low, Value* high) {
      low_[dimensions - 1] = low;
      high_[dimensions - 1] = high;
      each_block(dimensions - 1);
    };
    if (geometry_.flat) {
      const int64_t grain = dimensions == 1 ? geometry_.tile.lanes : dimensions == 2 ? geometry_.tile.rows : 1;
      begin = b_.CreateAnd(begin, ConstantInt::getSigned(index_, -grain));  // It is a multiple; this tells LLVM so.
      const uint64_t size = geometry_.block[d];
      if (size == 0) return inside(begin, end);
      return step(begin, end, size,
                  [&](Value* at) { inside(at, add(at, smaller(b_.CreateSub(end, at), number(size)))); });
    }
    Value* size = launch_size(offsetof(LaunchHeader, local), d);
    step(b_.CreateUDiv(begin, size), add(b_.CreateUDiv(b_.CreateSub(end, number(1)), size), number(1)), 1,
         [&](Value* group) {
           Value* left = b_.CreateSub(launch_size(offsetof(LaunchHeader, global), d), b_.CreateMul(group, size));
           set(Param::group_x + d, group);
           set(Param::size_x + d, facts_.traits.uniform_groups || size == number(1) ? size : smaller(size, left));
           inside(number(0), get(Param::size_x + d));
         });
  }

  void run_regions() {
    if (geometry_.is_linear()) {
      high_ = {b_.CreateMul(b_.CreateMul(high_[0], high_[1]), high_[2]), number(1), number(1)};
    }
    if (regions_.list.size() == 1) return run_region(code_[0]);
    Value* reached =
        b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), get(Param::state_out), offsetof(GroupState, reached));
    const auto starts =
        map_to_vector(regions_.list, [&](const Region& region) { return block(region.function->getName()); });
    BasicBlock* done = block("done");
    b_.CreateStore(b_.getInt32(0), reached);
    b_.CreateBr(starts[0]);
    for (const auto [id, region] : enumerate(regions_.list)) {
      b_.SetInsertPoint(starts[id]);
      b_.CreateMemCpy(get(Param::state_in), Align(128), get(Param::state_out), Align(128), regions_.state_bytes);
      run_region(code_[id]);
      const auto resume = [&](GroupState::Exit kind, function_ref<void()> go) {
        BasicBlock *yes = block("resume"), *no = block("otherwise");
        Value* kinds = b_.CreateLoad(b_.getInt32Ty(), reached);
        b_.CreateCondBr(b_.CreateIsNotNull(b_.CreateAnd(kinds, kind)), yes, no);
        b_.SetInsertPoint(yes);
        b_.CreateStore(b_.CreateAnd(kinds, ~static_cast<uint32_t>(kind)), reached);
        go();
        b_.SetInsertPoint(no);
      };
      const unsigned after_yield = regions_.after_yield;
      std::vector<unsigned> successors = region.successors;
      if (std::erase(successors, after_yield) != 0)
        resume(GroupState::yielded, [&] { b_.CreateBr(starts[after_yield]); });
      // Work-items that passed the loop by may wait at a barrier that cannot be reached from it.
      for (const Region& other : id == after_yield && id != 0 ? ArrayRef(regions_.list) : ArrayRef<Region>()) {
        if (!is_contained(other.successors, after_yield)) continue;
        for (const unsigned next : other.successors) {
          if (next != after_yield && !is_contained(successors, next)) successors.push_back(next);
        }
      }
      if (!successors.empty()) {
        resume(GroupState::at_barrier, [&] {
          SwitchInst* choice =
              b_.CreateSwitch(b_.CreateLoad(b_.getInt32Ty(), get(Param::state_out)), starts[successors[0]]);
          for (const unsigned next : drop_begin(successors)) choice->addCase(b_.getInt32(next), starts[next]);
        });
      }
      b_.CreateBr(done);
    }
    b_.SetInsertPoint(done);
  }

  void place(Value* lane, Value* row, Value* plane) {
    const auto& order = geometry_.order;
    set(geometry_.tile.lane_axis, lane);
    if (!geometry_.is_linear()) {
      set(Param::x + order[1], row);
      set(Param::x + order[2], plane);
    }
    if (!geometry_.keeps_items) return;
    Value* rows_before =
        add(b_.CreateSub(row, low_[1]), b_.CreateMul(b_.CreateSub(plane, low_[2]), b_.CreateSub(high_[1], low_[1])));
    set(Param::slot, add(b_.CreateSub(lane, low_[0]), b_.CreateMul(rows_before, number(geometry_.tile.row_slots))));
  }

  void run_region(const RegionCode& code) {
    if (!code.copy) return run_work_items(code);
    BasicBlock *copied = block("copied"), *refused = block("refused"), *joined = block("joined");
    b_.CreateCondBr(call(code.copy), copied, refused);
    for (const auto& [start, way] :
         {std::pair<BasicBlock*, const RegionCode*>(copied, code.rest.get()), {refused, &code}}) {
      b_.SetInsertPoint(start);
      run_work_items(*way);
      b_.CreateBr(joined);
    }
    b_.SetInsertPoint(joined);
  }

  void run_work_items(const RegionCode& code) {
    std::array<Value*, 3> end = high_;
    for (const auto& [limit, bound] : zip(end, code.bounds)) {
      if (bound) limit = smaller(limit, b_.CreateTrunc(call(bound), index_));
    }
    const Tile& tile = geometry_.tile;
    step(low_[2], end[2], 1, [&](Value* plane) {
      step(low_[1], end[1], code.whole ? tile.rows : 1, [&](Value* row) {
        const auto run_tiles = [&](Function* function, unsigned lanes, Value* first, Value* last, Value* at_row) {
          step(first, last, lanes, [&](Value* lane) {
            place(lane, at_row, plane);
            set(Param::active, smaller(b_.CreateSub(high_[0], lane), number(lanes)));
            call(function);
          });
        };
        if (!code.whole) return run_tiles(code.edge, code.edge_lanes, low_[0], end[0], row);
        if (!code.edge) return run_tiles(code.whole, tile.lanes, low_[0], end[0], row);
        Value* rows_end = smaller(add(row, number(tile.rows)), end[1]);
        Value* has_rows = b_.CreateICmpULE(add(row, number(tile.rows)), high_[1]);
        loop(low_[0], end[0], [&](Value* lane) {
          place(lane, row, plane);
          Value* room = b_.CreateSelect(has_rows, b_.CreateSub(end[0], lane), number(0));
          BasicBlock *whole = block("whole"), *edge = block("edge"), *joined = block("joined");
          Value* length = find_run(code.guard, room, whole, edge);
          b_.SetInsertPoint(whole);
          Value* run_end = add(lane, length);
          run_tiles(code.whole, tile.lanes, lane, run_end, row);
          whole = b_.CreateBr(joined)->getParent();
          b_.SetInsertPoint(edge);
          Value* tile_end = add(lane, number(tile.lanes));
          Value* last = smaller(tile_end, end[0]);
          step(row, rows_end, 1, [&](Value* one) { run_tiles(code.edge, code.edge_lanes, lane, last, one); });
          edge = b_.CreateBr(joined)->getParent();
          b_.SetInsertPoint(joined);
          PHINode* next = b_.CreatePHI(index_, 2);
          next->addIncoming(run_end, whole);
          next->addIncoming(tile_end, edge);
          return next;
        });
      });
    });
  }

  /// Goes to `found` with the length of a run of whole tiles within `room` that the guard accepts, or else to `none`.
  /// It tries all of them, and then one, two, four and so on, so a row takes few tests wherever its edges are.
  Value* find_run(Function* guard, Value* room, BasicBlock* found, BasicBlock* none) {
    const unsigned lanes = geometry_.tile.lanes;
    Value* most = b_.CreateAnd(room, ConstantInt::getSigned(index_, -int64_t{lanes}));
    BasicBlock* search = guard ? block("search") : found;
    BasicBlock* before = b_.CreateCondBr(b_.CreateIsNotNull(most), search, none)->getParent();
    if (!guard) return most;
    BasicBlock *rejected = block("rejected"), *accepted = block("accepted");
    b_.SetInsertPoint(search);
    PHINode *tried = b_.CreatePHI(index_, 3), *best = b_.CreatePHI(index_, 3);
    set(Param::active, tried);
    b_.CreateCondBr(call(guard), accepted, rejected);

    b_.SetInsertPoint(accepted);
    Value* doubled = b_.CreateShl(tried, 1);
    b_.CreateCondBr(b_.CreateICmpULT(doubled, most), search, found);
    b_.SetInsertPoint(rejected);
    BasicBlock* settled = block("settled");
    b_.CreateCondBr(b_.CreateAnd(b_.CreateICmpEQ(tried, most), b_.CreateICmpNE(tried, number(lanes))), search, settled);
    b_.SetInsertPoint(settled);
    b_.CreateCondBr(b_.CreateIsNotNull(best), found, none);

    for (const auto& [from, length, known] : {std::tuple<BasicBlock*, Value*, Value*>(before, most, number(0)),
                                              {accepted, doubled, tried},
                                              {rejected, number(lanes), number(0)}}) {
      tried->addIncoming(length, from);
      best->addIncoming(known, from);
    }
    b_.SetInsertPoint(found);
    PHINode* length = b_.CreatePHI(index_, 2);
    length->addIncoming(tried, accepted);
    length->addIncoming(best, settled);
    return length;
  }

  const Regions& regions_;
  ArrayRef<RegionCode> code_;
  const Geometry& geometry_;
  const Facts& facts_;
  Function& model_;
  Type* index_;
  IRBuilder<> b_;
  Function* entry_ = nullptr;
  std::array<Value*, static_cast<size_t>(Param::count)> arguments_{};
  std::array<Value*, 3> low_{}, high_{};  // Of the group or block, in the geometry's order.
};

}  // namespace

Function* build_tile_loops(const Regions& regions, ArrayRef<RegionCode> code, const Geometry& geometry,
                           const Facts& facts) {
  return LoopBuilder(regions, code, geometry, facts).run();
}

}  // namespace weft::compiler
