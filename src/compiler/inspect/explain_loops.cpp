// Unrolls a kernel's loops as its hints ask, and judges each loop that is left as a pipeline.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "abi/query.h"
#include "compiler/inspect/fpga_loop.h"
#include "compiler/inspect/source_view.h"
#include "compiler/target/cpu_code.h"
#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/isolate_kernel.h"
#include "compiler/transform/optimiser.h"
#include "support/text.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr const char* tidy = "sroa,instsimplify,early-cse<memssa>,simplifycfg,adce,loop-simplify,lcssa";
constexpr uint64_t most_unrolled_instructions = 100'000;

void give_verdict(LoopReport& report) {
  uint32_t global = 0;
  const ArrayUse *slowest_global = nullptr, *busiest = nullptr;
  for (const ArrayUse& use : report.accesses) {
    const bool is_global = use.memory == "global";
    const ArrayUse*& worst = is_global ? slowest_global : busiest;
    if (!worst || use.cycles > worst->cycles) worst = &use;
    global += is_global ? use.cycles : 0;
  }
  const auto longest = std::ranges::max_element(report.dependences, {}, &Dependence::cycles);
  const uint32_t carried = report.dependences.empty() ? 0 : longest->cycles, ports = busiest ? busiest->cycles : 0;
  const uint32_t least = report.least_interval = std::max({1U, global, ports, carried});
  if (least == 1) {
    report.limit = "none";
    report.verdict = "nothing limits it: an iteration can start in every cycle";
  } else if (least == global) {
    report.limit = "global-memory";
    report.verdict = concat("limited by the port to global memory, most of all by ", slowest_global->name,
                            ". Copy the data into a local array, in order of address");
  } else if (least == ports) {
    report.limit = "ports";
    report.verdict = concat("limited by the ports of ", busiest->name,
                            ". Partition it in the dimension that one iteration's accesses run along");
  } else {
    report.limit = "dependence";
    report.verdict = concat("limited by the dependence on ", longest->name,
                            longest->assumed ? ". If iterations never touch the same element, say so with ivdep"
                            : !longest->through_memory
                                ? ". Keep several partial results, or unroll this loop and pipeline the one around it"
                                : ". Interleave independent work, so that the value is needed later");
  }
  if (report.requested_interval != 0 && report.requested_interval < least) {
    report.verdict += concat(". The requested II of ", report.requested_interval, " cannot be met");
  }
}

class LoopExplainer {
 public:
  LoopExplainer(Function& function, const KernelInfo& kernel, const FpgaModel& model)
      : function_(function), kernel_(kernel), model_(model) {}

  std::vector<LoopReport> run() {
    const std::unique_ptr<TargetMachine> machine = create_cpu_machine(host_cpu(), true);
    Optimiser optimiser(*machine);
    flatten(function_);
    optimiser.run(function_, tidy);
    unroll_as_asked();
    optimiser.run(function_, tidy);
    LoopAnalyses analyses(function_);
    for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
      if (const auto entry = entries_.find(key_of(*loop)); entry != entries_.end())
        judge(*loop, analyses, entry->second);
    }
    std::vector<LoopReport> reports;
    for (const auto& [key, entry] : entries_) reports.push_back(entry.report);
    return reports;
  }

 private:
  /// Copies of a loop, made by inlining or unrolling, have one key.
  using Key = std::tuple<StringRef, unsigned, unsigned>;
  struct Entry {
    LoopDirectives directives;
    LoopReport report;
  };

  static Key key_of(const Loop& loop) {
    const DILocation* start = loop.getStartLoc();
    return start ? Key{start->getFilename(), start->getLine(), start->getColumn()} : Key{};
  }

  void unroll_as_asked() {
    LoopAnalyses a(function_);
    const FpgaDirectives directives(function_, a.loops);
    arrays_ = directives.of_array;
    SmallVector<std::pair<Loop*, uint32_t>> wishes;
    for (Loop* loop : a.loops.getLoopsInPreorder()) {
      if (!loop->getStartLoc()) continue;
      Entry entry{directives.of_loop.at(loop)};
      entry.report = {.place = place_of(loop->getStartLoc()),
                      .status = "unrolled",
                      .hints = entry.directives.texts,
                      .requested_interval = entry.directives.interval,
                      .verdict = "no loop is left"};
      for (const Loop* outer = loop->getParentLoop(); outer; outer = outer->getParentLoop()) {
        if (directives.of_loop.at(outer).unrolls_inner_loops) entry.directives.unroll = LoopDirectives::whole;
      }
      if (entry.directives.unroll > 1) wishes.emplace_back(loop, entry.directives.unroll);
      entries_.try_emplace(key_of(*loop), std::move(entry));
    }
    for (const auto& [loop, wish] : reverse(wishes)) unroll(*loop, wish, a);
  }

  void unroll(Loop& loop, uint32_t wish, LoopAnalyses& a) {
    LoopReport& report = entries_.at(key_of(loop)).report;
    const uint32_t length = a.evolution.getSmallConstantTripCount(&loop);
    const bool is_whole = length != 0 && wish >= length - 1;
    uint64_t size = 0;
    for (const BasicBlock* block : loop.blocks()) size += block->size();
    const uint32_t count = is_whole ? length : wish;
    // A loop that tests first runs its test once more than its body.
    const uint32_t copies = is_whole && !loop.isRotatedForm() ? length - 1 : count;
    const TargetTransformInfo costs(function_.getDataLayout());
    OptimizationRemarkEmitter remarks(&function_, nullptr);
    if (size * count > most_unrolled_instructions ||
        UnrollLoop(&loop, {.Count = count}, &a.loops, &a.evolution, &a.dominators, &a.assumptions, &costs, &remarks,
                   true) == LoopUnrollResult::Unmodified) {
      report.hints.emplace_back(length == 0 ? "not unrolled, as its length is not a constant" : "too long to unroll");
      return;
    }
    report.unroll_factor = copies;
    report.verdict = concat("its body is there ", copies, " times");
  }

  std::vector<LoopArray> arrays_in(const Loop& loop) const {
    MapVector<const Value*, LoopArray> arrays;
    for (BasicBlock* block : loop.blocks()) {
      for (Instruction& access : *block) {
        Value* pointer = accessed_pointer(access);
        const SmallVector<Value*, 2> roots = pointer ? roots_of(pointer) : SmallVector<Value*, 2>();
        if (roots.empty()) continue;
        LoopArray& array = arrays[roots[0]];
        if (array.accesses.empty()) array = describe(*roots[0]);
        array.accesses.push_back(&access);
      }
    }
    const auto all = make_second_range(arrays);
    return {all.begin(), all.end()};
  }

  LoopArray describe(const Value& root) const {
    LoopArray array;
    if (const auto* variable = dyn_cast<AllocaInst>(&root)) array.type = variable->getAllocatedType();
    if (const auto* variable = dyn_cast<GlobalVariable>(&root)) array.type = variable->getValueType();
    const auto* argument = dyn_cast<Argument>(&root);
    const DIVariable* variable = array.type ? variable_of(root) : nullptr;
    array.name = argument   ? kernel_.args[argument->getArgNo()].name
                 : variable ? variable->getName().str()
                            : "a pointer";
    array.is_global =
        !array.type && !is_contained({WEFT_LOCAL, WEFT_PRIVATE}, root.getType()->getPointerAddressSpace());
    if (const auto hinted = arrays_.find(array.name); hinted != arrays_.end()) array.directives = hinted->second;
    return array;
  }

  void judge(Loop& loop, LoopAnalyses& analyses, Entry& entry) const {
    LoopReport report = entry.report;
    const auto has_barrier = [](const BasicBlock* block) {
      return any_of(*block, [](const Instruction& each) { return builtin_name(each).ends_with("barrier"); });
    };
    if (!loop.isInnermost()) {
      report.status = "outer";
      report.verdict = concat("each iteration runs the loop on line ", std::get<1>(key_of(*loop.getSubLoops()[0])));
    } else if (entry.directives.is_sequential || any_of(loop.blocks(), has_barrier) || !loop.getLoopLatch()) {
      report.status = "sequential";
      report.verdict = "a hint or a barrier makes each iteration end before the next begins";
    } else {
      report.status = "pipelined";
      const FpgaLoop judged{loop, analyses, model_, entry.directives, arrays_in(loop)};
      report.accesses.clear();
      for (const LoopArray& array : judged.arrays) report.accesses.push_back(count_port_use(judged, array));
      report.dependences = find_dependences(judged);
      give_verdict(report);
    }
    if (report.least_interval >= entry.report.least_interval) entry.report = std::move(report);
  }

  Function& function_;
  const KernelInfo& kernel_;
  const FpgaModel& model_;
  std::map<Key, Entry> entries_;
  std::map<std::string, ArrayDirectives> arrays_;
};

}  // namespace

std::vector<LoopReport> explain_loops(const Module& module, const KernelInfo& kernel, const FpgaModel& model) {
  LLVMContext context;
  const std::unique_ptr<llvm::Module> ir = isolate_kernel(module, kernel, context);
  return LoopExplainer(*ir->getFunction(kernel.name), kernel, model).run();
}

}  // namespace weft::compiler
