#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/analysis/address.h"
#include "compiler/inspect/fpga_loop.h"
#include "compiler/inspect/source_view.h"
#include "compiler/transform/annotate_objects.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr unsigned longest_distance = 64;

class DependenceFinder {
 public:
  explicit DependenceFinder(const FpgaLoop& loop) : f_(loop) {
    LoopBlocksRPO order(&loop.loop);
    order.perform(&loop.analyses.loops);
    for (BasicBlock* block : order) append_range(body_, make_pointer_range(*block));
    for (const LoopArray& array : loop.arrays) {
      for (const Instruction* access : array.accesses) array_of_[access] = &array;
    }
  }

  std::vector<Dependence> run() {
    find_in_registers();
    for (const LoopArray& array : f_.arrays) find_in_memory(array);
    return found_;
  }

 private:
  using Delays = DenseMap<const Value*, uint32_t>;

  uint32_t real(const Instruction& instruction, const char* operation) const {
    return f_.model.at((instruction.getType()->getScalarType()->isDoubleTy() ? "double-" : "float-") +
                       std::string(operation));
  }

  uint32_t memory(const Instruction& access, const char* operation) const {
    const LoopArray* array = array_of_.lookup(&access);
    if (!array || array->is_registers()) return 0;
    return f_.model.at((array->is_global ? "global-" : "chip-") + std::string(operation));
  }

  /// From the operand to the result.
  uint32_t latency(const Instruction& instruction, unsigned operand) const {
    const StringRef name = builtin_name(instruction);
    const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (name == "mad" || name == "fma" || (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::fmuladd)) {
      return real(instruction, "add") + (operand < 2 ? real(instruction, "multiply") : 0);
    }
    if (name == "mul24" || (name == "mad24" && operand < 2)) return f_.model.at("multiply");
    const bool is_simple = is_contained(
        {"min", "max", "fmin", "fmax", "clamp", "abs", "fabs", "select", "bitselect", "rotate", "mad24"}, name);
    if (!name.empty() && !is_simple && !name.starts_with("convert_")) return f_.model.at("function");
    switch (instruction.getOpcode()) {
      case Instruction::FAdd:
      case Instruction::FSub: return real(instruction, "add");
      case Instruction::FMul: return real(instruction, "multiply");
      case Instruction::FDiv: return real(instruction, "divide");
      case Instruction::Mul: return f_.model.at("multiply");
      case Instruction::Load:
      case Instruction::AtomicRMW: return memory(instruction, "read");
      default: break;
    }
    if (instruction.isIntDivRem()) return f_.model.at(isa<Constant>(instruction.getOperand(1)) ? "multiply" : "divide");
    return isa<BinaryOperator, CmpInst, SelectInst, CallInst>(instruction) ? f_.model.at("integer") : 0;
  }

  /// The longest way from the value to each that is made from it in the same iteration.
  Delays delays_from(const Instruction* source) const {
    Delays delays{{source, 0}};
    for (const Instruction* step : body_) {
      if (isa<PHINode>(step) && step->getParent() == f_.loop.getHeader()) continue;
      for (const Use& operand : step->operands()) {
        const auto reached = delays.find(operand.get());
        if (reached == delays.end()) continue;
        const uint32_t delay = reached->second + latency(*step, operand.getOperandNo());
        delays[step] = std::max(delays.lookup(step), delay);
      }
    }
    return delays;
  }

  void add(Dependence dependence) {
    dependence.cycles = std::max<uint32_t>(divideCeil(dependence.latency, dependence.distance), 1);
    const auto same = std::ranges::find(found_, dependence.name, &Dependence::name);
    if (same == found_.end()) {
      found_.push_back(std::move(dependence));
    } else if (std::pair(dependence.cycles, !dependence.assumed) > std::pair(same->cycles, !same->assumed)) {
      *same = std::move(dependence);
    }
  }

  /// A value may pass through several phis before it comes round, as in a shift register.
  void find_in_registers() {
    SmallVector<PHINode*> phis;
    for (PHINode& phi : f_.loop.getHeader()->phis()) {
      ScalarEvolution& evolution = f_.analyses.evolution;
      if (!evolution.isSCEVable(phi.getType()) || !isa<SCEVAddRecExpr>(evolution.getSCEV(&phi))) phis.push_back(&phi);
    }
    DenseMap<const Value*, Delays> next;
    for (const PHINode* from : phis) {
      const Delays delays = delays_from(from);
      for (const PHINode* to : phis) {
        const auto reached = delays.find(to->getIncomingValueForBlock(f_.loop.getLoopLatch()));
        if (reached != delays.end()) next[from][to] = reached->second;
      }
    }
    for (PHINode* phi : phis) {
      SmallVector<DbgVariableRecord*> uses;
      findDbgValues(phi, uses);
      const std::string name = uses.empty() ? "a temporary" : uses[0]->getVariable()->getName().str();
      Delays front{{phi, 0}};
      for (unsigned distance = 1; distance <= std::min<size_t>(phis.size(), longest_distance); ++distance) {
        for (const auto& [from, so_far] : std::exchange(front, Delays())) {
          for (const auto& [to, delay] : next[from]) front[to] = std::max(front.lookup(to), so_far + delay);
        }
        if (front.contains(phi)) add({.name = name, .distance = distance, .latency = front[phi]});
      }
    }
  }

  /// After how many iterations the load reads what the store wrote: 0 for never, and empty if there is no telling.
  std::optional<uint64_t> distance_between(Instruction& store, Instruction& load) const {
    ScalarEvolution& evolution = f_.analyses.evolution;
    const std::optional<int64_t> step = step_per_iteration(accessed_pointer(store), f_.loop, evolution);
    const AddressSum written = sum_of(&store), read = sum_of(&load);
    if (!step || !written.is_beside(read)) return {};
    const int64_t gap = written.constant - read.constant;
    if (*step == unknown_step) return gap == 0 ? std::optional<uint64_t>(0) : std::nullopt;
    if (*step == 0) return gap == 0 ? 1 : 0;
    const uint64_t length = evolution.getSmallConstantMaxTripCount(&f_.loop);
    const uint64_t distance = gap % *step == 0 ? std::max<int64_t>(gap / *step, 0) : 0;
    return length != 0 && distance >= length ? 0 : distance;
  }

  void find_in_memory(const LoopArray& array) {
    uint32_t safe = 1;
    for (const auto& [name, distance] : f_.directives.safe_distances) {
      if (name.empty() || name == array.name) safe = std::max(safe, distance);
    }
    if (safe == LoopDirectives::whole || all_of(array.accesses, IsaPred<LoadInst>)) return;
    for (Instruction* load : array.accesses) {
      if (isa<StoreInst>(load)) continue;
      const Delays delays = delays_from(load);
      for (Instruction* store : array.accesses) {
        if (isa<LoadInst>(store) || !delays.contains(store)) continue;
        const std::optional<uint64_t> distance = distance_between(*store, *load);
        if (distance == 0U) continue;
        add({.name = array.name,
             .through_memory = true,
             .assumed = !distance,
             .distance = std::max<uint32_t>(distance.value_or(1), safe),
             .latency = memory(*load, "read") + delays.at(store) + memory(*store, "write")});
      }
    }
  }

  const FpgaLoop& f_;
  SmallVector<Instruction*> body_;  // Each after those that it is made from.
  DenseMap<const Instruction*, const LoopArray*> array_of_;
  std::vector<Dependence> found_;
};

}  // namespace

std::vector<Dependence> find_dependences(const FpgaLoop& loop) { return DependenceFinder(loop).run(); }

}  // namespace weft::compiler
