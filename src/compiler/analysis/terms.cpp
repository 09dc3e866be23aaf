#include "compiler/analysis/terms.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/item.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;
using Op = Term::Op;

namespace {

/// Whatever is left after this much work is unknown.
constexpr size_t most_written = 100'000;

/// 0 for a type that terms cannot stand for.
uint8_t bits_of(const Type* type) {
  if (type->isPointerTy()) return 64;
  return type->isIntegerTy() && type->getIntegerBitWidth() <= 64 ? type->getIntegerBitWidth() : 0;
}

Term operation_of(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add: return {Op::add};
    case Instruction::Sub: return {Op::subtract};
    case Instruction::Mul: return {Op::multiply};
    case Instruction::UDiv: return {Op::divide};
    case Instruction::SDiv: return {.op = Op::divide, .is_signed = true};
    case Instruction::URem: return {Op::remainder};
    case Instruction::SRem: return {.op = Op::remainder, .is_signed = true};
    case Instruction::Shl: return {Op::shift_left};
    case Instruction::LShr: return {Op::shift_right};
    case Instruction::AShr: return {.op = Op::shift_right, .is_signed = true};
    case Instruction::And: return {Op::bit_and};
    case Instruction::Or: return {Op::bit_or};
    case Instruction::Xor: return {Op::bit_xor};
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::AddrSpaceCast: return {Op::resize};
    case Instruction::SExt: return {.op = Op::resize, .is_signed = true};
    default: return {};
  }
}

Term operation_of(SCEVTypes kind) {
  switch (kind) {
    case scTruncate:
    case scZeroExtend: return {Op::resize};
    case scSignExtend: return {.op = Op::resize, .is_signed = true};
    case scAddExpr: return {Op::add};
    case scMulExpr: return {Op::multiply};
    case scUDivExpr: return {Op::divide};
    case scUMinExpr:
    case scSequentialUMinExpr: return {Op::least};
    case scSMinExpr: return {.op = Op::least, .is_signed = true};
    case scUMaxExpr: return {Op::most};
    case scSMaxExpr: return {.op = Op::most, .is_signed = true};
    default: return {};
  }
}

}  // namespace

TermWriter::TermWriter(Function& item, std::vector<Term>& terms) : item_(item), analyses_(item), terms_(terms) {
  add({});
}

const TermWriter::Guard* TermWriter::assuming(const Guard* outer, Value* condition, bool holds) {
  Value *first = nullptr, *second = nullptr;
  if (match(condition, m_Not(m_Value(first)))) return assuming(outer, first, !holds);
  if (holds ? match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
            : match(condition, m_LogicalOr(m_Value(first), m_Value(second)))) {
    return guards_.size() > most_written ? outer : assuming(assuming(outer, first, holds), second, holds);
  }
  const auto* test = dyn_cast<ICmpInst>(condition);
  if (!test || test->getOperand(0)->getType()->isPointerTy() || bits_of(test->getOperand(0)->getType()) == 0)
    return outer;
  guards_.push_back(
      {outer, holds ? test->getPredicate() : test->getInversePredicate(), test->getOperand(0), test->getOperand(1)});
  return &guards_.back();
}

const TermWriter::Guard* TermWriter::guards_of(BasicBlock* from, BasicBlock* to) {
  const Guard* outer = guards_of(from);
  const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
  if (!branch || from->getUniqueSuccessor()) return outer;
  return assuming(outer, branch->getCondition(), branch->getSuccessor(0) == to);
}

const TermWriter::Guard* TermWriter::guards_of(BasicBlock* block) {
  if (const auto found = block_guards_.find(block); found != block_guards_.end()) return found->second;
  const DomTreeNode* node = analyses_.dominators.getNode(block);
  if (!node || !node->getIDom()) return nullptr;
  BasicBlock* before = block->getSinglePredecessor();
  const Guard* guards = before ? guards_of(before, block) : guards_of(node->getIDom()->getBlock());
  return block_guards_[block] = guards;
}

uint32_t TermWriter::add(const Term& term) {
  const auto [place, is_new] = indexes_.try_emplace(term, terms_.size());
  if (is_new) terms_.push_back(term);
  return place->second;
}

uint32_t TermWriter::constant(int64_t number, uint8_t bits) {
  return add({.op = Op::constant, .bits = bits, .number = number});
}

uint32_t TermWriter::relate(Op op, uint32_t left, CmpInst::Predicate predicate, uint32_t right) {
  const Term::Relation relation = predicate == CmpInst::ICMP_EQ   ? Term::equal
                                  : predicate == CmpInst::ICMP_NE ? Term::unequal
                                  : ICmpInst::isLT(predicate)     ? Term::less
                                  : ICmpInst::isLE(predicate)     ? Term::at_most
                                  : ICmpInst::isGT(predicate)     ? Term::greater
                                                                  : Term::at_least;
  const uint8_t bits = op == Op::compare ? 1 : terms_[left].bits;
  return add({op, bits, !CmpInst::isUnsigned(predicate), left, right, 0, relation});
}

/// Applies those of the guards from `guards` up to `end` that test the value.
uint32_t TermWriter::narrow(uint32_t term, Value* value, const Guard* guards, const Guard* end) {
  if (guards == end || isa<Constant>(value) || record_offset(value)) return term;
  term = narrow(term, value, guards->outer, end);
  if (guards->left == value) return relate(Op::narrow, term, guards->predicate, of(guards->right, guards->outer));
  if (guards->right != value) return term;
  return relate(Op::narrow, term, CmpInst::getSwappedPredicate(guards->predicate), of(guards->left, guards->outer));
}

uint32_t TermWriter::when(uint32_t term, uint32_t reached) {
  return reached == 0 ? term : add({Op::when, terms_[term].bits, false, term, reached});
}

uint32_t TermWriter::reach(BasicBlock* from, BasicBlock* to) {
  const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
  if (!branch || from->getUniqueSuccessor()) return reach(from);
  const uint32_t test = of(branch->getCondition(), guards_of(from));
  const CmpInst::Predicate predicate = branch->getSuccessor(0) == to ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ;
  return when(relate(Op::narrow, test, predicate, constant(0, 1)), reach(from));
}

uint32_t TermWriter::reach(BasicBlock* block) {
  const auto [place, is_new] = written_.try_emplace({block, nullptr}, 0);
  if (!is_new) return place->second;
  std::optional<uint32_t> any;
  for (BasicBlock* from : predecessors(block)) {
    if (analyses_.dominators.dominates(block, from)) continue;
    const uint32_t edge = reach(from, block);
    any = any ? add({Op::either, 1, false, *any, edge}) : edge;
  }
  return written_[{block, nullptr}] = any.value_or(0);
}

uint32_t TermWriter::of(Value* value, const Guard* guards) {
  const uint8_t bits = bits_of(value->getType());
  if (bits == 0) return 0;
  if (const auto* number = dyn_cast<ConstantInt>(value)) return constant(number->getSExtValue(), bits);
  // It stays unknown for a cycle that leads back here.
  const auto [place, is_new] = written_.try_emplace({value, guards}, add({.bits = bits}));
  if (!is_new || written_.size() > most_written) return place->second;
  const uint32_t term = narrow(derive(value, bits, guards), value, guards, nullptr);
  return written_[{value, guards}] = term;
}

uint32_t TermWriter::derive(Value* value, uint8_t bits, const Guard* guards) {
  const uint32_t unknown = add({.bits = bits});
  for (unsigned d = 0; d < 3; ++d) {
    if (value == param(item_, Param::x + d)) return add({.op = Op::position, .bits = bits, .number = d});
  }
  if (auto* phi = dyn_cast<PHINode>(value)) return of_phi(*phi, bits, guards);
  if (auto* address = dyn_cast<GEPOperator>(value)) return of_address(*address, guards);
  if (auto* select = dyn_cast<SelectInst>(value)) {
    const auto arm = [&](Value* chosen, bool holds) {
      return narrow(of(chosen, guards), chosen, assuming(guards, select->getCondition(), holds), guards);
    };
    return add({Op::choose, bits, false, arm(select->getTrueValue(), true), arm(select->getFalseValue(), false),
                of(select->getCondition(), guards)});
  }
  if (value->getType()->isPointerTy() && getUnderlyingObject(value, 1) == value) return constant(0);
  if (const std::optional<uint64_t> offset = record_offset(value)) {
    return add({.op = Op::record, .bits = bits, .number = static_cast<int64_t>(*offset)});
  }

  auto* step = dyn_cast<Instruction>(value);
  if (!step || step->getNumOperands() == 0 || bits_of(step->getOperand(0)->getType()) == 0) return unknown;
  const auto operand = [&](unsigned index) { return of(step->getOperand(index), guards); };
  if (isa<FreezeInst>(step)) return operand(0);
  if (const auto* test = dyn_cast<ICmpInst>(step); test && test->getOperand(0)->getType()->isIntegerTy()) {
    return relate(Op::compare, operand(0), test->getPredicate(), operand(1));
  }
  if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(step)) {
    const Op op = ICmpInst::isLT(extreme->getPredicate()) ? Op::least : Op::most;
    return add({op, bits, extreme->isSigned(), operand(0), operand(1)});
  }
  if (const auto sum = step->getOpcode() == Instruction::Add ? regrouped(*step, bits, guards) : std::nullopt)
    return *sum;
  const Term kind = operation_of(step->getOpcode());
  if (kind.op == Op::unknown) return unknown;
  return add({kind.op, bits, kind.is_signed, operand(0), kind.op == Op::resize ? 0 : operand(1)});
}

/// `(row + a) + b` as `row + (a + b)`, where a guard tests that.
std::optional<uint32_t> TermWriter::regrouped(Instruction& sum, uint8_t bits, const Guard* guards) {
  for (const unsigned side : {0, 1}) {
    Value *last = sum.getOperand(1 - side), *other = nullptr, *rest = nullptr;
    for (const Guard* guard = guards; guard; guard = guard->outer) {
      for (Value* tested : {guard->left, guard->right}) {
        if (match(tested, m_c_Add(m_Specific(last), m_Value(other))) &&
            match(sum.getOperand(side), m_c_Add(m_Specific(other), m_Value(rest)))) {
          return add({Op::add, bits, false, of(rest, guards), of(tested, guards)});
        }
      }
    }
  }
  return {};
}

uint32_t TermWriter::of_address(GEPOperator& address, const Guard* guards) {
  SmallMapVector<Value*, APInt, 4> indexes;
  APInt distance(64, 0);
  if (!address.collectOffset(item_.getDataLayout(), 64, indexes, distance)) return 0;
  uint32_t sum = add({Op::add, 64, false, of(address.getPointerOperand(), guards), constant(distance.getSExtValue())});
  for (const auto& [index, scale] : indexes) {
    const uint32_t wide = add({Op::resize, 64, true, of(index, guards)});
    sum = add({Op::add, 64, false, sum, add({Op::multiply, 64, false, wide, constant(scale.getSExtValue())})});
  }
  return sum;
}

uint32_t TermWriter::of_phi(PHINode& phi, uint8_t bits, const Guard* guards) {
  const Loop* loop = analyses_.loops.getLoopFor(phi.getParent());
  if (loop && loop->getHeader() == phi.getParent()) {
    const auto* evolution = dyn_cast<SCEVAddRecExpr>(analyses_.evolution.getSCEV(&phi));
    BasicBlock* before = loop->getLoopPredecessor();
    if (!evolution || evolution->getLoop() != loop || !before) return add({.bits = bits});
    return of_recurrence(of(phi.getIncomingValueForBlock(before), guards), *evolution, guards);
  }
  std::optional<uint32_t> all;
  for (const auto [value, from] : zip(phi.incoming_values(), phi.blocks())) {
    const uint32_t one = when(of(value, guards_of(from, phi.getParent())), reach(from, phi.getParent()));
    all = all ? add({Op::either, bits, false, *all, one}) : one;
  }
  return all.value_or(0);
}

uint32_t TermWriter::of_recurrence(uint32_t start, const SCEVAddRecExpr& expression, const Guard* guards) {
  const uint8_t bits = bits_of(expression.getType());
  if (!expression.isAffine()) return add({.bits = bits});
  const SCEV* turns = analyses_.evolution.getSymbolicMaxBackedgeTakenCount(expression.getLoop());
  const bool is_integer = expression.getType()->isIntegerTy();
  const bool is_signed = is_integer && expression.hasNoSignedWrap();
  return add({Op::recurrence, bits, is_signed, start, of_evolution(expression.getOperand(1), guards),
              of_evolution(turns, guards), is_signed || (is_integer && expression.hasNoUnsignedWrap())});
}

uint32_t TermWriter::of_evolution(const SCEV* expression, const Guard* guards) {
  if (isa<SCEVCouldNotCompute>(expression) || !expression->getType()->isIntegerTy()) return 0;
  const uint8_t bits = bits_of(expression->getType());
  if (bits == 0) return 0;
  if (const auto* number = dyn_cast<SCEVConstant>(expression)) return of(number->getValue(), guards);
  if (const auto* leaf = dyn_cast<SCEVUnknown>(expression)) return of(leaf->getValue(), guards);
  const auto [place, is_new] = written_.try_emplace({expression, guards}, add({.bits = bits}));
  const Term kind = operation_of(expression->getSCEVType());
  const auto* recurrence = dyn_cast<SCEVAddRecExpr>(expression);
  const ArrayRef<const SCEV*> operands = expression->operands();
  if (!is_new || (kind.op == Op::unknown && !recurrence) || bits_of(operands[0]->getType()) == 0) return place->second;

  uint32_t term = of_evolution(operands[0], guards);
  if (recurrence) {
    term = of_recurrence(term, *recurrence, guards);
  } else if (kind.op == Op::resize) {
    term = add({kind.op, bits, kind.is_signed, term});
  } else {
    for (const SCEV* next : drop_begin(operands)) {
      term = add({kind.op, bits, kind.is_signed, term, of_evolution(next, guards)});
    }
  }
  return written_[{expression, guards}] = term;
}

}  // namespace weft::compiler
