#include "compiler/transform/lower_queries.h"

#include <llvm/IR/MDBuilder.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/cpu_variant.h"

namespace weft::compiler {

using namespace llvm;

namespace {

WeftQuery query_of(const CallInst& call) {
  return static_cast<WeftQuery>(cast<ConstantInt>(call.getArgOperand(0))->getZExtValue());
}

/// Builds each answer once, at the top of the function.
class Answers {
 public:
  Answers(Function& item, const Facts& facts, bool flat, unsigned sub_group_size)
      : item_(item),
        facts_(facts),
        flat_(flat),
        sub_group_size_(sub_group_size),
        index_(cast<IntegerType>(param(item, Param::x)->getType())),
        b_(&*item.getEntryBlock().begin()) {
    b_.SetCurrentDebugLocation({});
    for (unsigned d = 0; d < 3; ++d) {
      const uint64_t most_items = facts.global_size(d) ? facts.global_size(d) : limit();
      const uint64_t most_local = facts.local_size(d) ? facts.local_size(d) : cpu_max_work_group_size;
      bound(Param::x + d, 0, flat ? most_items : most_local);
      bound(Param::group_x + d, 0, divideCeil(most_items, std::max<uint64_t>(facts.local_size(d), 1)));
      bound(Param::size_x + d, 1, most_local + 1);
    }
    bound(Param::linear, 0, cpu_max_work_group_size);
    bound(Param::slot, 0, 1 << 24);
  }

  Value* get(WeftQuery query, unsigned dimension) {
    Value*& answer = answers_[{query, dimension}];
    if (!answer) answer = build(query, dimension);
    return answer;
  }

 private:
  bool is_small() const { return facts_.traits.small_range; }
  uint64_t limit() const {
    return !is_small() ? ~uint64_t{0} : facts_.traits.small_integers ? small_integer_limit : small_limit;
  }
  Constant* number(uint64_t value) const { return ConstantInt::get(index_, value); }

  ConstantRange range(uint64_t least, uint64_t end) const {
    return {APInt(index_->getBitWidth(), least), APInt(index_->getBitWidth(), end)};
  }

  void bound(Param which, uint64_t least, uint64_t end) {
    param(item_, which)->addAttr(Attribute::get(item_.getContext(), Attribute::Range, range(least, end)));
  }

  Value* size_field(size_t field, unsigned dimension, uint64_t least, uint64_t end) {
    const size_t offset = field + size_t{8} * dimension;
    if (facts_.known(offset, 8)) return number(facts_.known_size(field, dimension));
    LoadInst* load = load_from_record(b_, index_, offset);
    load->setMetadata(LLVMContext::MD_range, MDBuilder(item_.getContext()).createRange(number(least), number(end)));
    return load;
  }

  Value* position(unsigned d) {
    const bool is_single = facts_.global_size(d) == 1 || (!flat_ && facts_.local_size(d) == 1);
    return is_single ? static_cast<Value*>(number(0)) : param(item_, Param::x + d);
  }

  Value* group_start(unsigned d) {
    return b_.CreateMul(get(WEFT_GROUP_ID, d), get(WEFT_ENQUEUED_LOCAL_SIZE, d), "", true, is_small());
  }

  Value* add(Value* a, Value* b) {
    if (isa<Constant>(b) && cast<Constant>(b)->isNullValue()) return a;
    return b_.CreateAdd(a, b, "", true, is_small());
  }

  Value* build(WeftQuery query, unsigned d) {
    const auto enqueued = [&] { return get(WEFT_ENQUEUED_LOCAL_SIZE, d); };
    switch (query) {
      case WEFT_GLOBAL_ID:
        return add(flat_ ? position(d) : add(group_start(d), position(d)), get(WEFT_GLOBAL_OFFSET, d));
      case WEFT_LOCAL_ID: return flat_ ? b_.CreateURem(position(d), enqueued()) : position(d);
      case WEFT_GROUP_ID:
        if (flat_) return b_.CreateUDiv(position(d), enqueued());
        return facts_.global_size(d) == 1 ? static_cast<Value*>(number(0)) : param(item_, Param::group_x + d);
      case WEFT_GLOBAL_OFFSET: return size_field(offsetof(LaunchHeader, offset), d, 0, limit());
      case WEFT_GLOBAL_SIZE: return size_field(offsetof(LaunchHeader, global), d, 1, limit());
      case WEFT_NUM_GROUPS: return size_field(offsetof(LaunchHeader, groups), d, 1, limit());
      case WEFT_ENQUEUED_LOCAL_SIZE:
        return size_field(offsetof(LaunchHeader, local), d, 1, cpu_max_work_group_size + 1);
      case WEFT_LOCAL_SIZE:
        if (facts_.traits.uniform_groups || facts_.local_size(d) == 1) return enqueued();
        if (!flat_) return param(item_, Param::size_x + d);
        return b_.CreateBinaryIntrinsic(Intrinsic::umin, enqueued(),
                                        b_.CreateSub(get(WEFT_GLOBAL_SIZE, d), group_start(d)));
      case WEFT_WORK_DIM: return size_field(offsetof(LaunchHeader, dimensions), 0, 1, 4);
      case WEFT_SUB_GROUP_WIDTH: return number(sub_group_size_);
      case WEFT_SUB_GROUP_LANE: return b_.CreateAnd(param(item_, Param::linear), sub_group_size_ - 1);
      case WEFT_PROGRAM_GLOBALS: return load_from_record(b_, b_.getInt64Ty(), offsetof(LaunchHeader, program_globals));
      case WEFT_PRINTF_BUFFER: return load_from_record(b_, b_.getInt64Ty(), offsetof(LaunchHeader, printf_buffer));
      default: report_fatal_error("a kernel makes an unknown query");
    }
  }

  Function& item_;
  const Facts& facts_;
  bool flat_;
  unsigned sub_group_size_;
  IntegerType* index_;
  IRBuilder<> b_;
  std::map<std::pair<WeftQuery, unsigned>, Value*> answers_;
};

}  // namespace

bool asks_about_groups(Function& item) {
  return any_of(calls_to(Primitive::query, item), [](const CallInst* call) {
    return is_contained({WEFT_LOCAL_ID, WEFT_GROUP_ID, WEFT_LOCAL_SIZE, WEFT_ENQUEUED_LOCAL_SIZE, WEFT_NUM_GROUPS},
                        query_of(*call));
  });
}

void lower_queries(Function& item, const Facts& facts, bool flat, unsigned sub_group_size) {
  const SmallVector<CallInst*> calls = calls_to(Primitive::query, item);
  Answers answers(item, facts, flat, sub_group_size);
  for (CallInst* call : calls) {
    const WeftQuery query = query_of(*call);
    IRBuilder<> builder(call);
    const auto answer = [&](unsigned d) { return builder.CreateZExt(answers.get(query, d), call->getType()); };
    Value* result = query >= WEFT_WORK_DIM ? answer(0) : builder.getInt64(query >= WEFT_GLOBAL_SIZE ? 1 : 0);
    for (unsigned d = 0; query < WEFT_WORK_DIM && d < 3; ++d) {
      Value* is_asked = builder.CreateICmpEQ(call->getArgOperand(1), builder.getInt32(d));
      if (is_asked == builder.getFalse()) continue;
      result = is_asked == builder.getTrue() ? answer(d) : builder.CreateSelect(is_asked, answer(d), result);
    }
    call->replaceAllUsesWith(result);
  }
  for (CallInst* call : calls) call->eraseFromParent();
}

}  // namespace weft::compiler
