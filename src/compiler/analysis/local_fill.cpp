#include "compiler/analysis/local_fill.h"

#include <llvm/Analysis/ConstantFolding.h>

#include <variant>

#include "abi/query.h"
#include "compiler/analysis/records.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr uint64_t most_steps = 400'000;

/// What is known of a value in one work-item.
using Cell = std::variant<std::monostate, Constant*, GroupSum, GroupAddress, FillElement>;

template <class T>
Cell known(std::optional<T> value) {
  return value ? Cell(std::move(*value)) : Cell();
}

bool only_fills(Function& region) {
  bool fills = false;
  for (Instruction& step : instructions(region)) {
    if (!step.mayReadOrWriteMemory() && !step.mayHaveSideEffects()) continue;
    if (!isa<LoadInst, StoreInst>(step) || step.isAtomic() || step.isVolatile()) return false;
    const unsigned space = getLoadStoreAddressSpace(&step);
    const bool is_store = isa<StoreInst>(step);
    if (space == WEFT_GENERIC || space == (is_store ? WEFT_GLOBAL : WEFT_LOCAL)) return false;
    fills |= space == WEFT_LOCAL;
  }
  return fills;
}

class Follower {
 public:
  Follower(Function& region, GroupSums& sums) : region_(region), layout_(region.getDataLayout()), sums_(sums) {}

  std::optional<LocalFill> run(const Size3& size) {
    const auto set = [&](Param which, uint64_t number) {
      cells_[param(region_, which)] = ConstantInt::get(param(region_, which)->getType(), number);
    };
    for (unsigned d = 0; d < 3; ++d) {
      Value* actual = param(region_, Param::size_x + d);
      if (!compare(CmpInst::ICMP_EQ, actual, ConstantInt::get(actual->getType(), size[d])).value_or(false)) return {};
    }
    for (uint64_t id = 0; id < size[0] * size[1] * size[2]; ++id) {
      set(Param::x, id % size[0]);
      set(Param::y, id / size[0] % size[1]);
      set(Param::z, id / size[0] / size[1]);
      set(Param::linear, id);
      if (!follow_work_item()) return {};
    }
    int64_t end = INT64_MIN;
    for (const auto& [offset, element] : fill_.elements) {
      if (offset < std::exchange(end, offset + element_size(element.type()))) return {};
    }
    return std::move(fill_);
  }

 private:
  bool follow_work_item() {
    for (BasicBlock *block = &region_.getEntryBlock(), *previous = nullptr;;) {
      SmallVector<Cell> arriving;
      for (const PHINode& phi : block->phis()) arriving.push_back(cell(phi.getIncomingValueForBlock(previous)));
      for (auto [phi, value] : zip(block->phis(), arriving)) cells_[&phi] = std::move(value);
      for (Instruction& step : make_range(block->getFirstNonPHIIt(), block->end())) {
        if (++steps_ > most_steps || (isa<StoreInst>(step) && !note(cast<StoreInst>(step)))) return false;
        if (step.getType()->isVoidTy()) continue;
        Cell result = evaluate(step);
        cells_[&step] = result.index() != 0 ? std::move(result) : shared(&step);
      }
      const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
      if (!branch) return isa<ReturnInst>(block->getTerminator());
      const std::optional<bool> way = branch->isConditional() ? truth(branch->getCondition()) : true;
      if (!way) return false;
      previous = std::exchange(block, branch->getSuccessor(*way ? 0 : 1));
    }
  }

  bool note(StoreInst& store) {
    if (store.getPointerAddressSpace() != WEFT_LOCAL) return true;
    const std::optional<GroupAddress> target = address(store.getPointerOperand());
    Cell value = cell(store.getValueOperand());
    if (auto* const* constant = std::get_if<Constant*>(&value)) value = FillElement{*constant};
    const auto* element = std::get_if<FillElement>(&value);
    if (!target || !element || !is_number(element->type())) return false;
    if (fill_.elements.empty()) fill_.base = {target->root, {target->offset.factors}};
    const auto [place, is_new] = fill_.elements.try_emplace(target->offset.constant, *element);
    if (!target->is_beside(fill_.base) || place->second.type() != element->type()) return false;
    if (!is_new) place->second = *element;
    return true;
  }

  static bool is_number(Type* type) { return !type->isPointerTy() && element_size(type) != 0; }

  Cell shared(Value* value) {
    const auto [place, is_new] = shared_.try_emplace(value);
    if (!is_new) return place->second;
    if (!value->getType()->isPointerTy()) return place->second = known(sums_.symbol(value));
    return place->second = sums_.copy(value) ? Cell(GroupAddress{value}) : Cell();
  }

  Cell cell(Value* value) {
    if (auto* constant = dyn_cast<Constant>(value); constant && !value->getType()->isPointerTy()) return constant;
    const auto found = cells_.find(value);
    return found != cells_.end() ? found->second : shared(value);
  }

  template <class T>
  std::optional<T> as(Value* value) {
    Cell found = cell(value);
    return std::holds_alternative<T>(found) ? std::optional(std::get<T>(std::move(found))) : std::nullopt;
  }

  std::optional<GroupAddress> address(Value* value) { return as<GroupAddress>(value); }

  std::optional<int64_t> number(Value* value) {
    const auto* constant = dyn_cast_or_null<ConstantInt>(as<Constant*>(value).value_or(nullptr));
    return constant ? constant->getValue().trySExtValue() : std::nullopt;
  }

  std::optional<GroupSum> sum(Value* value) {
    const std::optional<int64_t> constant = number(value);
    return constant ? GroupSum{.constant = *constant} : as<GroupSum>(value);
  }

  std::optional<GroupSum> exact(Value* value, bool is_signed) {
    const std::optional<GroupSum> modular = sum(value);
    return modular ? sums_.exact(*modular, value->getType()->getIntegerBitWidth(), is_signed) : std::nullopt;
  }

  std::optional<bool> compare(CmpInst::Predicate predicate, Value* left, Value* right) {
    const auto first = sum(left), second = sum(right);
    if (!first || !second) return {};
    return sums_.compare(predicate, *first, *second, left->getType()->getIntegerBitWidth());
  }

  std::optional<bool> truth(Value* condition) {
    return compare(CmpInst::ICMP_NE, condition, ConstantInt::getFalse(condition->getContext()));
  }

  Cell either(std::optional<bool> is_first, Value* first, Value* second) {
    return is_first ? cell(*is_first ? first : second) : Cell();
  }

  Cell evaluate(Instruction& step) {
    if (step.getType()->isVectorTy() || step.getNumOperands() == 0) return {};
    Value* first = step.getOperand(0);
    if (isa<FreezeInst>(step)) return cell(first);
    if (isa<SelectInst>(step)) return either(truth(first), step.getOperand(1), step.getOperand(2));
    if (auto* gep = dyn_cast<GetElementPtrInst>(&step)) return known(element_address(*gep));
    if (isa<LoadInst>(step)) {
      const std::optional<GroupAddress> source = address(first);
      const bool is_data = !is_movable(step) && getLoadStoreAddressSpace(&step) != WEFT_PRIVATE;
      return source && is_data && is_number(step.getType()) ? Cell(FillElement{&step, *source}) : Cell();
    }
    if (std::optional<FillElement> element = as<FillElement>(first)) {
      const bool by_constant = step.isBinaryOp() && !step.isIntDivRem() && isa<Constant>(step.getOperand(1));
      element->steps.push_back(&step);
      return (step.isCast() || by_constant) && is_number(step.getType()) ? Cell(*element) : Cell();
    }
    SmallVector<Constant*> operands;
    for (Value* operand : step.operand_values()) {
      operands.push_back(isa<Function>(operand) ? cast<Function>(operand) : as<Constant*>(operand).value_or(nullptr));
    }
    if (is_contained(operands, nullptr)) return first->getType()->isIntegerTy() ? evaluate_sums(step) : Cell();
    // Floating-point arithmetic is left to the processor.
    const bool folds = step.getType()->isIntegerTy() && first->getType()->isIntegerTy();
    Constant* folded = folds ? ConstantFoldInstOperands(&step, operands, layout_) : nullptr;
    return isa_and_nonnull<ConstantInt>(folded) ? Cell(folded) : Cell();
  }

  Cell evaluate_sums(Instruction& step) {
    Value* first = step.getOperand(0);
    if (isa<TruncInst>(step)) return known(sum(first));
    if (isa<SExtInst, ZExtInst>(step)) return known(exact(first, isa<SExtInst>(step)));
    if (step.getNumOperands() < 2) return {};
    Value* second = step.getOperand(1);
    if (const auto* test = dyn_cast<ICmpInst>(&step)) {
      const std::optional<bool> holds = compare(test->getPredicate(), first, second);
      return holds ? Cell(ConstantInt::getBool(step.getContext(), *holds)) : Cell();
    }
    if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&step)) {
      // Where a limit only just holds for the typical group, the sum is the answer that suits others too.
      const CmpInst::Predicate wins = extreme->getPredicate();
      return either(compare(number(first) ? wins : CmpInst::getNonStrictPredicate(wins), first, second), first, second);
    }
    if (match(&step, m_Intrinsic<Intrinsic::abs>())) {
      const auto is_negative = compare(CmpInst::ICMP_SLT, first, Constant::getNullValue(first->getType()));
      const std::optional<GroupSum> value = sum(first);
      return is_negative && value ? known(GroupSum().plus(*value, *is_negative ? -1 : 1)) : Cell();
    }
    const auto left = sum(first), right = sum(second);
    if (!left || !right) return {};
    if (match(&step, m_AddLike(m_Value(), m_Value()))) return known(left->plus(*right, 1));
    if (step.getOpcode() == Instruction::Sub) return known(left->plus(*right, -1));
    if (step.getOpcode() == Instruction::Mul && left->factors.empty())
      return known(GroupSum().plus(*right, left->constant));
    if (!right->factors.empty()) return {};
    const int64_t amount = right->constant;
    if (step.getOpcode() == Instruction::Mul) return known(GroupSum().plus(*left, amount));
    if (step.getOpcode() == Instruction::Shl && amount >= 0 && amount < 32)
      return known(GroupSum().plus(*left, int64_t{1} << amount));
    if (step.getOpcode() == Instruction::Xor && amount == -1) return known(right->plus(*left, -1));
    return known(divide(step, amount));
  }

  /// Quotients and remainders, masks and right shifts included, where the group's part of the dividend leaves none.
  std::optional<GroupSum> divide(Instruction& step, int64_t amount) {
    const bool is_mask = step.getOpcode() == Instruction::And, is_shift = match(&step, m_Shr(m_Value(), m_Value()));
    if (!isInt<31>(amount) || (!is_mask && !is_shift && !step.isIntDivRem())) return {};
    const int64_t divisor = is_mask    ? std::abs(amount + (amount < 0 ? 0 : 1))
                            : is_shift ? (amount >= 0 && amount < 31 ? int64_t{1} << amount : 0)
                                       : amount;
    Value* first = step.getOperand(0);
    if (divisor <= 0 || (is_mask && !isPowerOf2_64(divisor))) return {};
    const bool may_be_negative = is_mask || step.getOpcode() == Instruction::AShr;
    if (!may_be_negative &&
        !compare(CmpInst::ICMP_SGE, first, Constant::getNullValue(first->getType())).value_or(false))
      return {};
    std::optional<GroupSum> quotient = exact(first, true);
    if (!quotient || any_of(quotient->factors, [&](int64_t factor) { return factor % divisor != 0; })) return {};
    const int64_t remainder = mod(quotient->constant, divisor);
    if (is_mask ? amount >= 0 : is_contained({Instruction::URem, Instruction::SRem}, step.getOpcode()))
      return GroupSum{.constant = remainder};
    quotient->constant -= remainder;
    for (int64_t& part : concat<int64_t>(quotient->factors, MutableArrayRef(quotient->constant)))
      part /= is_mask ? 1 : divisor;
    return quotient;
  }

  std::optional<GroupAddress> element_address(GetElementPtrInst& gep) {
    std::optional<GroupAddress> result = address(gep.getPointerOperand());
    SmallMapVector<Value*, APInt, 4> indices;
    APInt constant(64, 0);
    if (!result || !cast<GEPOperator>(gep).collectOffset(layout_, 64, indices, constant)) return {};
    std::optional<GroupSum> offset = result->offset.plus({.constant = constant.getSExtValue()}, 1);
    for (const auto& [index, scale] : indices) {
      const std::optional<GroupSum> term = exact(index, true);
      offset = offset && term ? offset->plus(*term, scale.getSExtValue()) : std::nullopt;
    }
    return offset ? std::optional(GroupAddress{result->root, *offset}) : std::nullopt;
  }

  Function& region_;
  const DataLayout& layout_;
  GroupSums& sums_;
  DenseMap<const Value*, Cell> cells_, shared_;
  LocalFill fill_;
  uint64_t steps_ = 0;
};

}  // namespace

std::optional<LocalFill> find_local_fill(Function& region, const Size3& local_size, GroupSums& sums) {
  return only_fills(region) ? Follower(region, sums).run(local_size) : std::nullopt;
}

}  // namespace weft::compiler
