#include "compiler/analysis/address.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include "abi/query.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

class SumBuilder {
 public:
  SumBuilder(AddressSum& sum, function_ref<bool(const Value*)> expand) : sum_(sum), expand_(expand) {}

  void add(Value* value, uint64_t scale) {
    const APInt* constant = nullptr;
    if (match(value, m_APInt(constant))) return add_constant(scale * constant->getSExtValue());
    if (budget_ > 0 && add_parts(value, scale)) return;
    auto* same = find_if(sum_.terms, [&](const AddressSum::Term& term) { return term.first == value; });
    if (same == sum_.terms.end()) same = &sum_.terms.emplace_back(value, 0);
    same->second = wrapped(same->second + scale);
  }

  void add_constant(uint64_t amount) {
    sum_.wide_constant = static_cast<int64_t>(sum_.wide_constant + amount);
    sum_.constant = wrapped(sum_.wide_constant);
  }

 private:
  int64_t wrapped(uint64_t number) const { return SignExtend64(number, sum_.modular ? 32 : 64); }

  bool add_parts(Value* value, uint64_t scale) {
    auto* step = dyn_cast<Instruction>(value);
    if (!step || !(step->isCast() || step->isBinaryOp())) return false;
    Value* first = step->getOperand(0);
    const unsigned bits = step->getType()->getIntegerBitWidth();
    if (!first->getType()->isIntegerTy(32) && !first->getType()->isIntegerTy(64)) return false;
    const bool disjoint = match(step, m_DisjointOr(m_Value(), m_Value()));
    const bool keeps_value = isa<SExtInst>(step) || match(step, m_NNegZExt(m_Value())) || disjoint ||
                             (isa<OverflowingBinaryOperator>(step) && (bits == 64 || step->hasNoSignedWrap()));
    if (bits < 32 || (!sum_.modular && !keeps_value)) return false;
    if (!step->isCast() && !expand_(step)) return false;
    --budget_;
    const APInt* constant = nullptr;
    if (step->isCast()) {
      add(first, scale);
    } else if (disjoint || step->getOpcode() == Instruction::Add || step->getOpcode() == Instruction::Sub) {
      add(first, scale);
      add(step->getOperand(1), step->getOpcode() == Instruction::Sub ? -scale : scale);
    } else if (match(step, m_Mul(m_Value(), m_APInt(constant)))) {
      add(first, scale * constant->getSExtValue());
    } else if (match(step, m_Shl(m_Value(), m_APInt(constant))) && constant->ult(bits)) {
      add(first, scale << constant->getZExtValue());
    } else {
      return false;
    }
    return true;
  }

  AddressSum& sum_;
  function_ref<bool(const Value*)> expand_;
  int budget_ = 48;
};

bool scopes_exclude(const Instruction& first, const Instruction& second) {
  const MDNode* scopes = first.getMetadata(LLVMContext::MD_alias_scope);
  const MDNode* others = second.getMetadata(LLVMContext::MD_noalias);
  return scopes && others && all_of(scopes->operands(), [&](const MDOperand& scope) {
           return any_of(others->operands(), [&](const MDOperand& other) { return other.get() == scope.get(); });
         });
}

}  // namespace

bool AddressSum::is_beside(const AddressSum& other) const {
  return root == other.root && std::ranges::is_permutation(terms, other.terms);
}

AddressSum address_sum(Value* pointer, const DataLayout& layout, bool small_objects,
                       function_ref<bool(const Value*)> expand) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  AddressSum sum{.root = pointer, .modular = small_objects || space == WEFT_LOCAL || space == WEFT_PRIVATE};
  SumBuilder builder(sum, expand);
  // A step that may have left its object is no root: a modular sum could not find the way back.
  for (GetElementPtrInst* step = nullptr;
       (step = dyn_cast<GetElementPtrInst>(sum.root)) && (expand(step) || !step->isInBounds());) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt constant(64, 0);
    if (!cast<GEPOperator>(step)->collectOffset(layout, 64, indices, constant)) break;
    builder.add_constant(constant.getZExtValue());
    for (const auto& [index, scale] : indices) builder.add(index, scale.getZExtValue());
    sum.root = step->getPointerOperand();
  }
  return sum;
}

std::optional<int64_t> step_per_iteration(Value* pointer, const Loop& loop, ScalarEvolution& evolution) {
  AddressSum sum = address_sum(pointer, loop.getHeader()->getDataLayout(), true, [](const Value*) { return true; });
  sum.terms.emplace_back(sum.root, 1);
  int64_t total = 0;
  for (const auto& [value, scale] : sum.terms) {
    const SCEV* expression = evolution.getSCEV(value);
    // What an inner loop adds is the same in each iteration of this one.
    const auto* recurrence = dyn_cast<SCEVAddRecExpr>(expression);
    while (recurrence && recurrence->getLoop() != &loop && loop.contains(recurrence->getLoop())) {
      recurrence = dyn_cast<SCEVAddRecExpr>(expression = recurrence->getStart());
    }
    if (evolution.isLoopInvariant(expression, &loop)) continue;
    if (!recurrence || !recurrence->isAffine()) return {};
    const auto* step = dyn_cast<SCEVConstant>(recurrence->getStepRecurrence(evolution));
    if (!step || std::abs(step->getAPInt().getSExtValue() >> 1) > INT32_MAX) return unknown_step;
    total += scale * step->getAPInt().getSExtValue();
  }
  return total;
}

bool may_alias(const Instruction& first, const Instruction& second) {
  const auto memory_of = [](const Instruction& access) -> unsigned {
    const Value* pointer = getLoadStorePointerOperand(&access);
    const unsigned space = pointer ? pointer->getType()->getPointerAddressSpace() : unsigned{WEFT_GENERIC};
    return space == WEFT_CONSTANT ? unsigned{WEFT_GLOBAL} : space;
  };
  const auto reads_constant = [](const Instruction& access) {
    const auto* variable =
        isa<LoadInst>(access) ? dyn_cast<GlobalVariable>(getUnderlyingObject(access.getOperand(0))) : nullptr;
    return variable && variable->isConstant();
  };
  if (reads_constant(first) || reads_constant(second)) return false;
  const unsigned a = memory_of(first), b = memory_of(second);
  if (a != b && a != WEFT_GENERIC && b != WEFT_GENERIC) return false;
  return !scopes_exclude(first, second);
}

}  // namespace weft::compiler
