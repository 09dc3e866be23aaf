#include "compiler/analysis/lanes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <set>

#include "abi/query.h"
#include "compiler/analysis/waiting.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// The loads that a work-item may reach from a shared read without passing a barrier. It may hold a lock there, and so
/// find at one address a value that the others do not.
DenseSet<const Instruction*> find_loads_after_shared_reads(const Function& function) {
  SmallVector<const Instruction*> work;
  for (const Instruction& instruction : instructions(function)) {
    // An outlined wait holds its shared reads.
    const auto* call = dyn_cast<CallInst>(&instruction);
    const Function* callee = call ? call->getCalledFunction() : nullptr;
    if (is_shared_read(instruction) || (callee && !callee->isDeclaration() && !is_builtin_function(*callee)))
      work.push_back(&instruction);
  }
  DenseSet<const Instruction*> reached, loads;
  while (!work.empty()) {
    const Instruction* step = work.pop_back_val();
    if (primitive_of(step) == Primitive::barrier || !reached.insert(step).second) continue;
    const auto* load = dyn_cast<LoadInst>(step);
    if (load && load->getPointerAddressSpace() != WEFT_CONSTANT) loads.insert(load);
    if (!step->isTerminator()) {
      work.push_back(step->getNextNode());
      continue;
    }
    for (const BasicBlock* next : successors(step)) work.push_back(&next->front());
  }
  return loads;
}

}  // namespace

Lanes::Lanes(Function& function, const Tile& tile)
    : tile_(tile), dominators_(function), loops_(dominators_), flow_(function, dominators_, loops_) {
  for (const Argument& argument : function.args()) {
    if (tile.whole_group && is_position(&argument)) shapes_[0][&argument] = Shape::make_varying();
  }
  if (tile.whole_group) {
    for (const Instruction* load : find_loads_after_shared_reads(function)) shapes_[0][load] = Shape::make_varying();
  } else {
    shapes_[0][param(function, tile.lane_axis)] = Shape::make_strided(tile.lanes, 1, tile.lanes);
    shapes_[0][param(function, Param::slot)] = Shape::make_strided(tile.lanes, 1, tile.lanes);
    shapes_[1][param(function, tile.row_axis)] = Shape::make_strided(tile.rows, 1, tile.rows);
    shapes_[1][param(function, Param::slot)] = Shape::make_strided(tile.rows, static_cast<int>(tile.row_slots), 1);
  }
  for (bool more = true; more;) {
    settle(0);
    if (tile.rows > 1) settle(1);
    more = false;
    for (const BasicBlock& block : function) {
      const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
      if (branch && branch->isConditional() && !is_uniform(branch->getCondition()))
        more |= flow_.mark_divergent(&block);
    }
    if (more) flow_.update();
  }
}

const Shape& Lanes::shape(unsigned axis, const Value* value) const {
  static const Shape uniform = Shape::make_uniform();
  if (axis == 1 && tile_.rows == 1) return uniform;
  const auto [place, is_new] = shapes_[axis].try_emplace(value);
  if (is_new && !isa<Instruction>(value)) place->second = Shape::of_constant(*value);
  return place->second;
}

Shape Lanes::derive_phi(unsigned axis, const PHINode& phi) const {
  if (flow_.step_of(phi.getParent()).is_join) {
    // Lanes agree only if every edge brings one value, which no loop that they have left could change.
    const Value* only = phi.hasConstantValue();
    const auto* source = dyn_cast_or_null<Instruction>(only);
    const Loop* loop = source ? loops_.getLoopFor(source->getParent()) : nullptr;
    if (!only || (loop && !loop->contains(&phi))) return Shape::make_varying();
  }
  Shape all;
  for (const Value* incoming : phi.incoming_values()) {
    if (!isa<UndefValue>(incoming)) all = all.join(shape(axis, incoming));
  }
  return all.kind == Shape::unreached ? Shape::make_uniform() : all;
}

Shape Lanes::derive(unsigned axis, const Instruction& instruction) const {
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return derive_phi(axis, *phi);
  const auto uniform_if = [](bool condition) { return condition ? Shape::make_uniform() : Shape::make_varying(); };
  const auto operand_is_uniform = [&](unsigned i) { return shape(axis, instruction.getOperand(i)).is_uniform(); };
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    return uniform_if(operand_is_uniform(0) && (load->isSimple() || !tile_.whole_group));
  }
  switch (primitive_of(&instruction)) {
    case Primitive::first_lane: return Shape::make_uniform();
    case Primitive::ballot: return uniform_if(!tile_.whole_group);
    case Primitive::shuffle: return uniform_if(operand_is_uniform(0) || (operand_is_uniform(1) && !tile_.whole_group));
    default: break;
  }
  if (instruction.mayReadOrWriteMemory() || isa<AllocaInst>(instruction)) return Shape::make_varying();
  return shape_of_result(
      instruction, [&](const Value* value) -> const Shape& { return shape(axis, value); }, tile_.small_objects);
}

void Lanes::settle(unsigned axis) {
  // Blocks wait their turn in order, so that an operand has a shape before its user does.
  std::set<unsigned> work;
  for (unsigned i = 0; i < flow_.steps().size(); ++i) {
    if (!flow_.steps()[i].is_back_edge) work.insert(work.end(), i);
  }
  while (!work.empty()) {
    const BasicBlock* block = flow_.steps()[work.extract(work.begin()).value()].block;
    for (const Instruction& instruction : *block) {
      if (instruction.getType()->isVoidTy()) continue;
      Shape& known = shapes_[axis][&instruction];
      if (known.is_varying()) continue;
      Shape joined = known.join(derive(axis, instruction));
      if (joined == known) continue;
      known = std::move(joined);
      for (const User* user : instruction.users()) {
        const BasicBlock* home = cast<Instruction>(user)->getParent();
        if (home != block || isa<PHINode>(user)) work.insert(flow_.index_of(home));
      }
    }
  }
}

}  // namespace weft::compiler
