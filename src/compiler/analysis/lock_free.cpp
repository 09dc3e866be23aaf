#include "compiler/analysis/lock_free.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/SimplifyQuery.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr int max_visited_instructions = 4000;

/// Follows every path from a compare-and-swap back to itself, with the values that are known if it succeeded or failed.
class RetryPaths {
 public:
  RetryPaths(const Loop& loop, AtomicCmpXchgInst& swap, bool has_succeeded)
      : loop_(loop), swap_(swap), has_succeeded_(has_succeeded) {}

  /// After a success no path may return to the swap, and after a failure each must bring a newly read value.
  bool are_all_legal() { return follow(swap_.getNextNode(), Path()); }

 private:
  struct Path {
    DenseMap<const Value*, Value*> values;  // For each instruction on the path: what it is known to equal.
    SmallPtrSet<const BasicBlock*, 8> blocks;

    Value* get_value(Value* value) const { return values.lookup_or(value, value); }
  };

  bool is_newly_read(Value* value, const Path& path) const {
    while (match(value, m_BitCast(m_Value(value)))) value = path.get_value(value);
    const auto* load = dyn_cast<LoadInst>(value);
    const bool reads_address =
        load ? load->getPointerOperand()->stripPointerCasts() == swap_.getPointerOperand()->stripPointerCasts()
             : match(value, m_ExtractValue<0>(m_Specific(&swap_)));
    return reads_address && path.values.contains(value);
  }

  Value* evaluate(Instruction& instruction, const Path& path) const {
    if (match(&instruction, m_ExtractValue<1>(m_Specific(&swap_))))
      return ConstantInt::getBool(instruction.getContext(), has_succeeded_);
    if (match(&instruction, m_ExtractValue<0>(m_Specific(&swap_))))
      return has_succeeded_ ? swap_.getCompareOperand() : &instruction;
    if (instruction.mayReadOrWriteMemory()) return &instruction;
    SmallVector<Value*> operands;
    for (Value* operand : instruction.operand_values()) operands.push_back(path.get_value(operand));
    if (isa<FreezeInst>(instruction)) return operands[0];
    if (const auto* compare = dyn_cast<CmpInst>(&instruction); compare && have_same_bits(operands[0], operands[1])) {
      // With a NaN, a loop that compares floating-point values never ends in any schedule.
      const CmpInst::Predicate predicate = compare->getPredicate();
      return ConstantInt::getBool(
          compare->getType(),
          CmpInst::isTrueWhenEqual(compare->isFPPredicate() ? CmpInst::getUnorderedPredicate(predicate) : predicate));
    }
    Value* simplified = simplifyInstructionWithOperands(&instruction, operands, instruction.getDataLayout());
    return simplified ? simplified : &instruction;
  }

  static bool have_same_bits(Value* first, Value* second) {
    match(first, m_BitCast(m_Value(first)));
    match(second, m_BitCast(m_Value(second)));
    return first == second;
  }

  bool follow(Instruction* instruction, Path path) {
    for (; !instruction->isTerminator(); instruction = instruction->getNextNode()) {
      if (instruction == &swap_)
        return !has_succeeded_ && is_newly_read(path.get_value(swap_.getCompareOperand()), path);
      if (--budget_ < 0) return false;
      Value* value = evaluate(*instruction, path);
      // From here on, the instruction's name stands for this iteration's value.
      for (auto& [other, known] : path.values) {
        if (known == instruction) known = const_cast<Value*>(other);
      }
      path.values[instruction] = value;
    }
    const auto* branch = dyn_cast<BranchInst>(instruction);
    const auto* condition =
        branch && branch->isConditional() ? dyn_cast<ConstantInt>(path.get_value(branch->getCondition())) : nullptr;
    if (condition) return enter(branch->getSuccessor(condition->isOne() ? 0 : 1), instruction->getParent(), path);
    return all_of(successors(instruction),
                  [&](BasicBlock* next) { return enter(next, instruction->getParent(), path); });
  }

  bool enter(BasicBlock* block, BasicBlock* from, const Path& before) {
    if (!loop_.contains(block) || before.blocks.contains(block)) return true;
    Path path = before;
    path.blocks.insert(block);
    const bool heads_inner_loop = any_of(
        loop_.getLoopsInPreorder(), [&](const Loop* inner) { return inner != &loop_ && inner->getHeader() == block; });
    for (PHINode& phi : block->phis()) {
      path.values[&phi] = heads_inner_loop ? &phi : before.get_value(phi.getIncomingValueForBlock(from));
    }
    return follow(&*block->getFirstNonPHIIt(), std::move(path));
  }

  const Loop& loop_;
  AtomicCmpXchgInst& swap_;
  bool has_succeeded_;
  int budget_ = max_visited_instructions;
};

}  // namespace

bool is_lock_free_update(const Loop& loop, AtomicCmpXchgInst& swap, const DominatorTree& dominators) {
  SmallVector<BasicBlock*> latches;
  loop.getLoopLatches(latches);
  const auto follows_swap = [&](const BasicBlock* latch) { return dominators.dominates(swap.getParent(), latch); };
  const auto holds_swap = [&](const Loop* inner) { return inner->contains(&swap); };
  return all_of(latches, follows_swap) && none_of(loop.getSubLoops(), holds_swap) &&
         RetryPaths(loop, swap, true).are_all_legal() && RetryPaths(loop, swap, false).are_all_legal();
}

}  // namespace weft::compiler
