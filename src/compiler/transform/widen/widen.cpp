// Widens control flow. Phis and masks are variables that edges assign; promoting them restores SSA form.

#include "compiler/transform/widen/widen.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/transform/widen/block_widener.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// A block of up to this many harmless instructions costs less to run than to test for active lanes.
constexpr unsigned unguarded_size = 10;

/// Whether `__builtin_expect` says that the branch to this block is seldom taken.
bool is_rare(const BasicBlock& block) {
  const BasicBlock* from = block.getSinglePredecessor();
  uint64_t first = 0, second = 0;
  if (!from || !extractBranchWeights(*from->getTerminator(), first, second)) return false;
  return from->getTerminator()->getSuccessor(0) == &block ? first * 1000 < second : second * 1000 < first;
}

class FlowWidener {
 public:
  FlowWidener(Function& region, Function& wide, const Tile& tile, const CpuTarget& target)
      : region_(region), wide_(wide), lanes_(region, tile), b_(wide, tile.lanes, target), values_(b_, lanes_) {}

  void run(bool masked) {
    b_.SetInsertPoint(b_.new_block("entry"));
    for (const LaneFlow::Step& step : steps()) starts_.push_back(b_.new_block(step.block->getName()));
    b_.SetInsertPoint(b_.CreateBr(starts_[0]));
    bind_parameters(masked);
    create_variables();
    for (unsigned i = 0; i < steps().size(); ++i) emit_step(i);
    DominatorTree dominators(wide_);
    PromoteMemToReg(variables_, dominators);
  }

 private:
  using Masks = Values;

  const std::vector<LaneFlow::Step>& steps() const { return lanes_.flow().steps(); }
  unsigned rows() const { return lanes_.tile().rows; }
  Type* mask_type() { return b_.wide_type(b_.getInt1Ty()); }

  Values new_variables(Type* type, unsigned count) {
    Values made;
    while (made.size() < count) made.push_back(variables_.emplace_back(b_.variable(type)));
    return made;
  }

  Value* read(Value* variable) { return b_.CreateLoad(cast<AllocaInst>(variable)->getAllocatedType(), variable); }

  void bind_parameters(bool masked) {
    for (const auto& [narrow, wide] : zip(region_.args(), wide_.args())) {
      for (unsigned row = 0; row < values_.rows_of(&narrow); ++row) {
        const int64_t offset = lanes_.across(&narrow).offset(row);
        values_.forms(&narrow).bases.push_back(
            offset == 0 ? &wide : b_.CreateAdd(&wide, ConstantInt::get(wide.getType(), offset), "", true, true));
      }
    }
    if (!masked) return;
    Value* active = b_.CreateTrunc(param(wide_, Param::active), b_.getInt32Ty());
    entry_mask_ = b_.CreateICmpSLT(b_.CreateStepVector(b_.wide_type(b_.getInt32Ty())), b_.splat(active));
  }

  void create_variables() {
    for (const LaneFlow::Step& step : steps()) {
      mask_variables_.push_back(new_variables(mask_type(), step.pending.empty() ? 0 : rows()));
      clear(mask_variables_.back());
      if (step.is_back_edge) continue;
      for (const PHINode& phi : step.block->phis()) {
        const unsigned count = values_.rows_of(&phi);
        phi_variables_[&phi] = {new_variables(phi.getType(), values_.needs_base(&phi) ? count : 0),
                                new_variables(b_.wide_type(phi.getType()), values_.needs_vector(&phi) ? count : 0)};
      }
    }
  }

  void clear(ArrayRef<Value*> mask_variables) {
    for (Value* variable : mask_variables) b_.CreateStore(Constant::getNullValue(mask_type()), variable);
  }

  bool needs_guard(const LaneFlow::Step& step) const {
    if (!step.may_be_empty) return false;
    const BasicBlock& block = *step.block;
    if (is_rare(block)) return true;
    if (step.is_back_edge || (block.getTerminator()->getNumSuccessors() > 1 && !step.divergent)) return true;
    const auto body = make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator());
    if (!hasNItemsOrLess(body, unguarded_size) || !all_of(body, BlockWidener::is_harmless)) return true;
    return any_of(successors(&block), [&](const BasicBlock* successor) {
      const LaneFlow::Step& next = steps()[lanes_.flow().target(&block, successor)];
      return !next.may_be_empty && !next.pending.empty();
    });
  }

  void emit_step(unsigned index) {
    const LaneFlow::Step& step = steps()[index];
    b_.SetInsertPoint(starts_[index]);
    Masks masks(rows(), entry_mask_);
    for (const auto& [mask, variable] : zip(masks, mask_variables_[index])) mask = read(variable);
    clear(mask_variables_[index]);
    if (needs_guard(step)) {
      BasicBlock* body = b_.new_block();
      b_.CreateCondBr(b_.any(b_.CreateOr(masks)), body, starts_[LaneFlow::next(step, {})],
                      is_rare(*step.block) ? MDBuilder(b_.getContext()).createUnlikelyBranchWeights() : nullptr);
      b_.SetInsertPoint(body);
    }
    if (step.is_back_edge) {
      const unsigned header = lanes_.flow().index_of(step.block);
      add_lanes(header, masks, false);
      b_.CreateBr(starts_[header]);
      return;
    }
    for (const PHINode& phi : step.block->phis()) {
      const auto read_all = [&](const Values& variables) {
        return map_to_vector<4>(variables, [&](Value* variable) { return read(variable); });
      };
      values_.forms(&phi) = {read_all(phi_variables_[&phi].bases), read_all(phi_variables_[&phi].vectors)};
    }
    BlockWidener(b_, values_, lanes_, masks).run(*step.block);
    emit_terminator(step, masks);
  }

  void emit_terminator(const LaneFlow::Step& step, const Masks& masks) {
    const auto* branch = dyn_cast<BranchInst>(step.block->getTerminator());
    if (!branch) {
      b_.CreateRetVoid();
    } else if (branch->isUnconditional()) {
      go_on(step, send(step, 0, masks));
    } else if (step.divergent) {
      Masks taken, not_taken;
      for (unsigned row = 0; row < rows(); ++row) {
        Value* condition = values_.vector(branch->getCondition(), row);
        taken.push_back(b_.narrow(masks[row], condition));
        not_taken.push_back(b_.narrow(masks[row], b_.CreateNot(condition)));
      }
      go_on(step, {send(step, 0, taken), send(step, 1, not_taken)});
    } else {
      const std::array edges{b_.new_block(), b_.new_block()};
      b_.CreateCondBr(values_.base(branch->getCondition(), 0), edges[0], edges[1])
          ->copyMetadata(*branch, LLVMContext::MD_prof);
      for (unsigned i = 0; i < 2; ++i) {
        b_.SetInsertPoint(edges[i]);
        go_on(step, send(step, i, masks));
      }
    }
  }

  void go_on(const LaneFlow::Step& step, ArrayRef<unsigned> targets) {
    b_.CreateBr(starts_[LaneFlow::next(step, targets)]);
  }

  void add_lanes(unsigned step, const Masks& masks, bool has_lanes) {
    for (const auto& [mask, variable] : zip(masks, mask_variables_[step])) {
      b_.CreateStore(has_lanes ? b_.CreateOr(read(variable), b_.materialise(mask)) : b_.materialise(mask), variable);
    }
  }

  /// Sends the lanes of `masks` along one edge, and returns the step at which they wait.
  unsigned send(const LaneFlow::Step& step, unsigned successor, const Masks& masks) {
    const BasicBlock* to = step.block->getTerminator()->getSuccessor(successor);
    const unsigned target = lanes_.flow().target(step.block, to);
    const bool has_lanes = is_contained(step.pending, target);
    add_lanes(target, masks, has_lanes);
    for (const PHINode& phi : to->phis()) {
      Value* incoming = phi.getIncomingValueForBlock(step.block);
      const WideValues::Forms& variables = phi_variables_[&phi];
      // Otherwise every edge brings the same value.
      const bool blends = has_lanes && variables.bases.empty() && variables.vectors.size() == rows();
      for (const auto [row, variable] : enumerate(variables.bases))
        b_.CreateStore(values_.base(incoming, row), variable);
      for (const auto [row, variable] : enumerate(variables.vectors)) {
        Value* value = values_.vector(incoming, row);
        b_.CreateStore(blends ? b_.blend(masks[row], value, read(variable)) : value, variable);
      }
    }
    return target;
  }

  Function& region_;
  Function& wide_;
  Lanes lanes_;
  WideBuilder b_;
  WideValues values_;
  Value* entry_mask_ = nullptr;
  std::vector<BasicBlock*> starts_;
  std::vector<Values> mask_variables_;  // All clear, except at steps where lanes wait.
  DenseMap<const PHINode*, WideValues::Forms> phi_variables_;
  std::vector<AllocaInst*> variables_;
};

}  // namespace

uint64_t widened_size(Function& region, const Tile& tile, const CpuTarget& target) {
  const Lanes lanes(region, tile);
  const uint64_t registers = divideCeil(4 * tile.lanes, target.vector_bytes);
  uint64_t size = 0;
  for (const Instruction& instruction : instructions(region)) {
    const Value* pointer =
        isa<AtomicRMWInst>(instruction) ? instruction.getOperand(0) : getLoadStorePointerOperand(&instruction);
    const Value* subject = pointer ? pointer : &instruction;
    const Shape& shape = lanes.along(subject);
    const bool is_masked = !lanes.flow().step_of(instruction.getParent()).pending.empty();
    const uint64_t each_row = shape.is_uniform() || (!pointer && !shape.is_varying()) ? 1
                              : !instruction.mayReadOrWriteMemory()                   ? registers
                              : shape.is_varying() ? (instruction.isAtomic() ? 20 : 5) * uint64_t{tile.lanes}
                                                   : (is_masked ? 10 : 2) * registers;
    size += each_row * (lanes.across(subject).is_uniform() ? 1 : tile.rows);
  }
  return size;
}

Function* widen(Function& region, const Tile& tile, bool masked, const CpuTarget& target) {
  Function* wide = create_item_function(region, region.getName() + ".wide");
  FlowWidener(region, *wide, tile, target).run(masked);
  return wide;
}

}  // namespace weft::compiler
