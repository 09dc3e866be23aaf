#include "compiler/transform/optimiser.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/Local.h>

#include "abi/query.h"
#include "compiler/ir.h"
#include "compiler/target/zero_signs.h"
#include "compiler/transform/freeze_constants.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool is_irreducible(Function& function) {
  const LoopInfo loops{DominatorTree(function)};
  ReversePostOrderTraversal<const Function*> order(&function);
  return containsIrreducibleCFG<const BasicBlock*>(order, loops);
}

/// `simplifycfg` turns a row of tests of one value into a switch after each of them, with all the later cases.
bool has_repeated_switches(const Function& function) {
  constexpr unsigned max_switches_per_value = 4;
  DenseMap<const Value*, unsigned> switch_counts;
  return any_of(function, [&](const BasicBlock& block) {
    const auto* choice = dyn_cast<SwitchInst>(block.getTerminator());
    return choice && ++switch_counts[choice->getCondition()] > max_switches_per_value;
  });
}

/// Replaces each of the instructions that still exists with its first operand.
void unwrap_values(ArrayRef<WeakVH> wrappers) {
  for (Value* value : wrappers) {
    if (auto* wrapper = cast_or_null<Instruction>(value)) replace(*wrapper, wrapper->getOperand(0));
  }
}

/// `instcombine` merges a masked load into a select that is its only use, and so may move it past a store. Here each
/// such load has a second use for as long as the pass runs.
struct Combine : PassInfoMixin<Combine> {
  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    SmallVector<WeakVH> uses;
    for (Instruction& instruction : instructions(function)) {
      const auto* call = dyn_cast<IntrinsicInst>(&instruction);
      if (call == nullptr || call->getIntrinsicID() != Intrinsic::masked_load) continue;
      IRBuilder<> builder(instruction.getNextNode());
      uses.emplace_back(builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::fake_use, {&instruction}));
    }
    const SmallVector<WeakVH> fences = fence_selected_zeros(function);
    PreservedAnalyses preserved = pass.run(function, analyses);
    unwrap_values(fences);
    for (Value* use : uses) {
      if (use != nullptr) cast<Instruction>(use)->eraseFromParent();
    }
    return preserved;
  }

  InstCombinePass pass;
};

/// `infer-address-spaces`, with constant addresses frozen for as long as it runs.
struct InferSpaces : PassInfoMixin<InferSpaces> {
  explicit InferSpaces(unsigned space) : generic_space(space) {}

  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) const {
    const SmallVector<WeakVH> frozen = freeze_generic_constants(function, generic_space);
    PreservedAnalyses preserved = InferAddressSpacesPass(generic_space).run(function, analyses);
    unwrap_values(frozen);
    return preserved;
  }

  unsigned generic_space;
};

}  // namespace

struct Optimiser::State {
  explicit State(TargetMachine& machine) : builder(&machine), library(machine.getTargetTriple()) {}

  PassBuilder builder;
  TargetLibraryInfoImpl library;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  StringMap<FunctionPassManager> pipelines;
};

Optimiser::Optimiser(TargetMachine& machine) : machine_(machine), state_(std::make_unique<State>(machine)) {
  State& s = *state_;
  s.library.disableAllFunctions();  // A kernel's `exp` or `memchr` is not the C library's.
  s.functions.registerPass([&] { return TargetLibraryAnalysis(s.library); });
  s.builder.registerModuleAnalyses(s.modules);
  s.builder.registerFunctionAnalyses(s.functions);
  s.builder.registerLoopAnalyses(s.loops);
  s.builder.crossRegisterProxies(s.loops, s.functions, s.components, s.modules);
  s.builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager& passes, auto) {
    if (name == "infer-spaces") passes.addPass(InferSpaces(WEFT_GENERIC));
    if (name == "infer-ptx-spaces") passes.addPass(InferSpaces(0));
    if (name == "combine") passes.addPass(Combine());
    return name == "infer-spaces" || name == "infer-ptx-spaces" || name == "combine";
  });
}

Optimiser::~Optimiser() = default;

void Optimiser::run(Function& function, StringRef passes) {
  const auto [pipeline, is_new] = state_->pipelines.try_emplace(passes);
  if (is_new) {
    if (Error error = state_->builder.parsePassPipeline(pipeline->second, passes)) report_fatal_error(std::move(error));
  }
  pipeline->second.run(function, state_->functions);
  // Weft's passes change functions behind the managers' backs.
  state_->functions.clear();
  state_->loops.clear();
}

void Optimiser::canonicalise(Function& function) {
  if (has_repeated_switches(function)) run(function, "correlated-propagation,simplifycfg");
  run(function, "lower-switch");
  removeUnreachableBlocks(function);
  for (BasicBlock& block : function) {
    if (!isa<UnreachableInst>(block.back())) continue;
    block.back().eraseFromParent();
    IRBuilder<>(&block).CreateRetVoid();
  }
  // `fix-irreducible` mixes up phis where it redirects one of a block's two edges.
  if (is_irreducible(function)) run(function, "break-crit-edges,fix-irreducible");
  run(function, "mergereturn,loop-simplify,lcssa");
}

}  // namespace weft::compiler
