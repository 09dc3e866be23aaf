#include "compiler/transform/gpu/thread_entry.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include "abi/query.h"

namespace weft::compiler {

using namespace llvm;

namespace {

class EntryBuilder {
 public:
  EntryBuilder(Function& entry, const ThreadCode& code, const GpuVariant& variant)
      : entry_(entry),
        code_(code),
        tile_(code.tile),
        variant_(variant),
        facts_(variant.facts),
        grid_(variant.grid),
        index_(param(*code.item, Param::x)->getType()),
        b_(BasicBlock::Create(entry.getContext(), "entry", &entry)),
        end_(BasicBlock::Create(entry.getContext(), "end", &entry)) {
    for (const Argument& parameter : code.item->args())
      arguments_.push_back(Constant::getNullValue(parameter.getType()));
  }

  void run() {
    at(Param::record) = b_.CreateAddrSpaceCast(entry_.getArg(0), at(Param::record)->getType());
    Value* thread =
        special(Intrinsic::nvvm_read_ptx_sreg_tid_x, grid_.threads != 0 ? grid_.threads : gpu_max_work_group_size);
    grid_.flat != 0 ? place_flat(thread) : place_in_group(thread);
    if (Value* fits = whole_fits(); fits != b_.getTrue()) {
      BasicBlock *whole = new_block(), *one_by_one = new_block();
      b_.CreateCondBr(fits, whole, one_by_one);
      b_.SetInsertPoint(one_by_one);
      run_one_by_one();
      b_.SetInsertPoint(whole);
    }
    b_.CreateCall(code_.whole, arguments_);
    b_.CreateBr(end_);
    b_.SetInsertPoint(end_);
    b_.CreateRetVoid();
  }

 private:
  /// A parameter that tiles run along, and where the range ends.
  struct Edge {
    Param axis;
    Value* end;
  };

  Value*& at(Param which) { return arguments_[std::to_underlying(which)]; }
  Constant* number(uint64_t value) const { return ConstantInt::get(index_, value); }
  BasicBlock* new_block() { return BasicBlock::Create(entry_.getContext(), "", &entry_, end_); }
  Value* add(Value* a, Value* b) { return b_.CreateAdd(a, b, "", true, true); }
  Value* times(Value* a, uint64_t factor) { return b_.CreateMul(a, number(factor), "", true, true); }

  Value* special(Intrinsic::ID name, uint64_t end) {
    CallInst* value = b_.CreateIntrinsic(name, {});
    value->addRangeRetAttr({APInt(32, 0), APInt(32, end)});
    return b_.CreateZExt(value, index_);
  }

  Value* header(size_t field, unsigned d) {
    const size_t offset = field + size_t{8} * d;
    if (facts_.known(offset, 8)) return number(facts_.known_size(field, d));
    return b_.CreateAlignedLoad(index_, b_.CreateInBoundsPtrAdd(at(Param::record), b_.getInt64(offset)), Align(8));
  }

  size_t counted() const { return grid_.flat != 0 ? offsetof(LaunchHeader, global) : offsetof(LaunchHeader, groups); }

  /// The first work-item or work-group that the block covers.
  Value* block_start(unsigned d) {
    constexpr std::array ids{Intrinsic::nvvm_read_ptx_sreg_ctaid_x, Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                             Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
    const uint64_t blocks = divideCeil(facts_.known_size(counted(), d), grid_.span[d]);
    if (blocks == 1) return number(0);
    const bool is_one_grid = blocks != 0 && blocks <= gpu_most_blocks[d] && !facts_.may_be_grid_share();
    Value* block = special(ids[d], is_one_grid ? blocks : gpu_most_blocks[d]);
    return times(is_one_grid ? block : add(block, header(offsetof(LaunchHeader, first_block), d)), grid_.span[d]);
  }

  void leave_unless(Value* condition) {
    BasicBlock* next = new_block();
    b_.CreateCondBr(condition, next, end_);
    b_.SetInsertPoint(next);
  }

  bool divides(uint64_t unit, unsigned d) const {
    const uint64_t size = facts_.known_size(counted(), d);
    return unit == 1 || (size != 0 && size % unit == 0);
  }

  unsigned count_along(Param axis) const {
    return axis == tile_.lane_axis ? tile_.lanes : axis == tile_.row_axis ? tile_.rows : 1;
  }
  uint64_t step_along(Param axis) const { return axis == tile_.lane_axis ? tile_.lane_step : 1; }

  /// Takes the place along one dimension off the thread's number, in a box that is `extent` work-items long there.
  Value* take_place(Value*& thread, Value* extent, Param axis) {
    Value* threads = b_.CreateUDiv(extent, number(count_along(axis)));
    Value* place = axis == Param::z ? thread : b_.CreateURem(thread, threads);
    thread = b_.CreateUDiv(thread, threads);
    return times(place, step_along(axis) == 1 ? count_along(axis) : 1);
  }

  void place_flat(Value* thread) {
    for (unsigned d = 0; d < 3; ++d) {
      const Param axis = Param::x + d;
      at(axis) = add(block_start(d), take_place(thread, number(grid_.span[d]), axis));
      if (divides(grid_.span[d], d)) continue;
      Value* end = header(counted(), d);
      leave_unless(b_.CreateICmpULT(at(axis), end));
      if (step_along(axis) != 1 || !divides(count_along(axis), d)) edges_.push_back({axis, end});
    }
  }

  void place_in_group(Value* thread) {
    // A block's work-groups are the lanes of its threads' tiles, or else each has some of the threads.
    const bool is_packed = grid_.span[0] > 1 && tile_.lane_axis != Param::group_x;
    Value* member = is_packed ? b_.CreateUDiv(thread, number(grid_.threads / grid_.span[0])) : number(0);
    if (is_packed) thread = b_.CreateURem(thread, number(grid_.threads / grid_.span[0]));
    at(Param::linear) = thread;
    Value* work_items = number(1);
    for (unsigned d = 0; d < 3; ++d) {
      Value*& size = at(Param::size_x + d) = header(offsetof(LaunchHeader, local), d);
      Value* group = at(Param::group_x + d) = d == 0 ? add(block_start(d), member) : block_start(d);
      if (facts_.traits.uniform_groups || facts_.local_size(d) == 1) {
        work_items = b_.CreateMul(work_items, size);
        continue;
      }
      size = b_.CreateBinaryIntrinsic(
          Intrinsic::umin, size, b_.CreateSub(header(offsetof(LaunchHeader, global), d), b_.CreateMul(group, size)));
      work_items = b_.CreateMul(work_items, size);
    }
    if (!facts_.traits.uniform_groups) leave_unless(b_.CreateICmpULT(thread, work_items));
    for (unsigned d = 0; d < 3; ++d) at(Param::x + d) = take_place(thread, at(Param::size_x + d), Param::x + d);
    if (!divides(grid_.span[0], 0) && is_packed)
      leave_unless(b_.CreateICmpULT(at(Param::group_x), header(counted(), 0)));
    if (!divides(grid_.span[0], 0) && !is_packed) edges_.push_back({Param::group_x, header(counted(), 0)});

    auto* memory =
        new GlobalVariable(*entry_.getParent(), ArrayType::get(b_.getInt8Ty(), 0), false, GlobalValue::ExternalLinkage,
                           nullptr, "local_memory", nullptr, GlobalValue::NotThreadLocal, WEFT_LOCAL);
    memory->setAlignment(Align(128));
    at(Param::local) =
        b_.CreatePtrAdd(memory, add(times(member, code_.group_bytes), number(variant_.layout.local_bytes)));
  }

  Value* whole_fits() {
    SmallVector<Value*> conditions;
    for (const auto& [axis, end] : edges_) {
      conditions.push_back(b_.CreateICmpULT(add(at(axis), number((count_along(axis) - 1) * step_along(axis))), end));
    }
    if (code_.guard) {
      at(Param::active) = number((tile_.lanes - 1) * tile_.lane_step + 1);
      Value* holds = b_.CreateCall(code_.guard, arguments_);
      // A work-group's threads must meet at the same barriers.
      if (grid_.flat == 0)
        holds = b_.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_and_aligned_all, {b_.getInt32(0), holds});
      conditions.push_back(holds);
    }
    return conditions.empty() ? b_.getTrue() : b_.CreateAnd(conditions);
  }

  void run_one_by_one() {
    const SmallVector<Value*> first = arguments_;
    BasicBlock *before = b_.GetInsertBlock(), *head = new_block(), *body = new_block(), *next = new_block();
    b_.CreateBr(head);
    b_.SetInsertPoint(head);
    PHINode* turn = b_.CreatePHI(index_, 2);
    Value* lane = b_.CreateURem(turn, number(tile_.lanes));
    at(tile_.lane_axis) = add(at(tile_.lane_axis), times(lane, tile_.lane_step));
    at(tile_.row_axis) = add(at(tile_.row_axis), b_.CreateUDiv(turn, number(tile_.lanes)));
    at(Param::local) = b_.CreatePtrAdd(at(Param::local), times(lane, tile_.local_step));
    Value* exists = b_.getTrue();
    for (const auto& [axis, end] : edges_) exists = b_.CreateAnd(b_.CreateICmpULT(at(axis), end), exists);
    b_.CreateCondBr(exists, body, next);

    b_.SetInsertPoint(body);
    b_.CreateCall(code_.item, arguments_);
    b_.CreateBr(next);

    b_.SetInsertPoint(next);
    Value* later = add(turn, number(1));
    turn->addIncoming(number(0), before);
    turn->addIncoming(later, next);
    LLVMContext& context = entry_.getContext();
    MDNode* loop = MDNode::getDistinct(
        context, {nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
    loop->replaceOperandWith(0, loop);
    b_.CreateCondBr(b_.CreateICmpULT(later, number(tile_.size())), head, end_)->setMetadata(LLVMContext::MD_loop, loop);
    arguments_ = first;
  }

  Function& entry_;
  const ThreadCode& code_;
  const ThreadTile& tile_;
  const GpuVariant& variant_;
  const Facts& facts_;
  const GpuGrid& grid_;
  Type* index_;
  IRBuilder<> b_;
  BasicBlock* end_;
  SmallVector<Value*> arguments_;
  SmallVector<Edge> edges_;  // Where a tile may be cut short.
};

}  // namespace

Function* build_thread_entry(const ThreadCode& code, const GpuVariant& variant, uint32_t block_size) {
  llvm::Module& module = *code.item->getParent();
  LLVMContext& context = module.getContext();
  Function* entry =
      Function::Create(FunctionType::get(Type::getVoidTy(context), {PointerType::getUnqual(context)}, false),
                       GlobalValue::ExternalLinkage, "", module);
  entry->setCallingConv(CallingConv::PTX_Kernel);
  entry->setConvergent();
  entry->setDoesNotThrow();
  // With this, the assembler keeps to the registers that a whole block can have.
  entry->addFnAttr("nvvm.maxntid",
                   std::to_string(variant.grid.threads != 0 ? variant.grid.threads : gpu_max_work_group_size));
  entry->addParamAttrs(0, AttrBuilder(context)
                              .addByValAttr(ArrayType::get(Type::getInt8Ty(context), sizeof(LaunchHeader) + block_size))
                              .addAlignmentAttr(16)
                              .addAttribute("nvvm.grid_constant"));
  EntryBuilder(*entry, code, variant).run();
  return entry;
}

}  // namespace weft::compiler
