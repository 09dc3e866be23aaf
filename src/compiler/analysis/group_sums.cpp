#include "compiler/analysis/group_sums.h"

namespace weft::compiler {

using namespace llvm;

namespace {

// Symbols are assumed to fit an `int`, so within these limits every sum lies inside `far`.
constexpr size_t most_symbols = 16;
constexpr int64_t factor_limit = int64_t{1} << 26, constant_limit = int64_t{1} << 36, far = int64_t{1} << 62;

bool is_within(int64_t number, int64_t limit) { return -limit < number && number < limit; }

}  // namespace

std::optional<GroupSum> GroupSum::plus(const GroupSum& other, int64_t times) const {
  if (!is_within(times, factor_limit) || !is_within(constant, constant_limit) ||
      !is_within(other.constant, constant_limit))
    return {};
  GroupSum sum{factors, constant + other.constant * times};
  sum.factors.resize(std::max(factors.size(), other.factors.size()));
  for (const auto [factor, added] : zip(sum.factors, other.factors)) factor += added * times;
  while (!sum.factors.empty() && sum.factors.back() == 0) sum.factors.pop_back();
  const bool fits = all_of(sum.factors, [](int64_t factor) { return is_within(factor, factor_limit); });
  return fits && is_within(sum.constant, constant_limit) ? std::optional(sum) : std::nullopt;
}

GroupSums::GroupSums(Function& region, const Typical& typical, IRBuilder<>& builder) : typical_(typical), b_(builder) {
  for (const auto& [from, to] : zip(region.args(), builder.GetInsertBlock()->getParent()->args())) {
    if (!is_position(&from)) copies_[&from] = &to;
  }
}

std::optional<GroupSum> GroupSums::symbol(Value* value) {
  if (!symbols_.contains(value)) {
    if (symbols_.size() == most_symbols || !value->getType()->isIntegerTy() || !copy(value)) return {};
    const auto* number = dyn_cast_or_null<ConstantInt>(typical_value(value, typical_));
    if (!number || number->getBitWidth() > 64 || !isInt<32>(number->getSExtValue())) return {};
    symbols_[value] = number->getSExtValue();
  }
  GroupSum sum;
  sum.factors.resize(symbols_.find(value) - symbols_.begin() + 1);
  sum.factors.back() = 1;
  assume(sum, INT32_MIN, INT32_MAX);
  return sum;
}

int64_t GroupSums::typical(const GroupSum& sum) const {
  int64_t total = sum.constant;
  for (const auto& [factor, symbol] : zip(sum.factors, symbols_)) total += factor * symbol.second;
  return total;
}

void GroupSums::assume(const GroupSum& sum, int64_t least, int64_t most) {
  if (sum.factors.empty()) return;
  auto& [low, high] = bounds_.try_emplace(sum.factors, -far, far).first->second;
  low = std::max(low, least - sum.constant);
  high = std::min(high, most - sum.constant);
}

std::optional<GroupSum> GroupSums::exact(GroupSum sum, unsigned bits, bool is_signed) {
  if (!is_within(sum.constant, constant_limit) || (bits > 32 && bits != 64)) return {};
  const int64_t value = typical(sum);
  if (bits == 64) {
    if (is_signed) return sum;
    if (value < 0) return {};
    return assume(sum, 0, far), sum;
  }
  const int64_t count = int64_t{1} << bits, least = is_signed ? -count / 2 : 0;
  const std::optional<GroupSum> wrapped = sum.plus({.constant = ((value - least) & (count - 1)) + least - value}, 1);
  if (wrapped) assume(*wrapped, least, least + count - 1);
  return wrapped;
}

std::optional<bool> GroupSums::compare(CmpInst::Predicate predicate, const GroupSum& left, const GroupSum& right,
                                       unsigned bits) {
  const bool is_signed = !CmpInst::isUnsigned(predicate);
  const auto first = exact(left, bits, is_signed), second = exact(right, bits, is_signed);
  const auto difference = first && second ? first->plus(*second, -1) : std::nullopt;
  if (!difference) return {};
  const auto outcome = [&](int64_t sign) { return ICmpInst::compare(APInt(8, sign + 1), APInt(8, 1), predicate); };
  const int64_t sign = std::clamp<int64_t>(typical(*difference), -1, 1);
  int64_t least = sign, most = sign;
  while (least > -1 && outcome(least - 1) == outcome(sign)) --least;
  while (most < 1 && outcome(most + 1) == outcome(sign)) ++most;
  assume(*difference, least == -1 ? -far : least, most == 1 ? far : most);
  return outcome(sign);
}

Value* GroupSums::build(const GroupSum::Factors& factors) {
  Value* total = b_.getInt64(0);
  for (const auto& [factor, symbol] : zip(factors, symbols_)) {
    Value* value = b_.CreateSExt(b_.CreateFreeze(copy(symbol.first)), b_.getInt64Ty());
    total = b_.CreateAdd(b_.CreateMul(value, b_.getInt64(factor)), total);
  }
  return total;
}

Value* GroupSums::build_guard() {
  Value* all = b_.getTrue();
  for (const auto& [factors, range] : bounds_) {
    Value* total = build(factors);
    all = b_.CreateAnd(
        {all, b_.CreateICmpSGE(total, b_.getInt64(range.first)), b_.CreateICmpSLE(total, b_.getInt64(range.second))});
  }
  return all;
}

}  // namespace weft::compiler
