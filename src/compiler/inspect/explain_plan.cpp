// Reads the shapes that the widener will act on, and says what they mean for each line.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

#include <set>

#include "abi/query.h"
#include "compiler/analysis/address.h"
#include "compiler/analysis/likely_stride.h"
#include "compiler/analysis/records.h"
#include "compiler/explanation.h"
#include "compiler/inspect/source_view.h"
#include "compiler/target/cpu_code.h"
#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/cpu_pipeline.h"
#include "compiler/transform/isolate_kernel.h"
#include "support/text.h"

namespace weft::compiler {

using namespace llvm;

namespace {

using Point = std::tuple<StringRef, unsigned, unsigned>;

Point point_of(const DILocation* location) {
  return location ? Point{location->getFilename(), location->getLine(), location->getColumn()} : Point{};
}

/// Where the source has branches, which tells them from those inside built-ins.
std::set<Point> branches_in_source(const llvm::Module& ir) {
  std::set<Point> points;
  for (const Function& function : ir) {
    for (const Instruction& instruction : instructions(function)) {
      if (!isa<SelectInst>(instruction) && !(instruction.isTerminator() && instruction.getNumSuccessors() > 1))
        continue;
      points.insert(point_of(instruction.getDebugLoc()));
      const auto* test = dyn_cast<CmpInst>(instruction.getOperand(0));
      if (test) points.insert(point_of(test->getDebugLoc()));
    }
  }
  points.erase(Point{});
  return points;
}

/// How a value that differs between lanes comes from the work-item's id.
enum class Origin : uint8_t { linear, computed, data };

Origin origin_of(const Value* value, const Lanes& lanes) {
  Origin origin = Origin::linear;
  SmallSetVector<const Value*, 16> steps;
  steps.insert(value);
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto* step = dyn_cast<Instruction>(steps[i]);
    if (!step || !lanes.along(step).is_varying()) continue;
    if (step->mayReadFromMemory()) return Origin::data;
    const auto* disjoint = dyn_cast<PossiblyDisjointInst>(step);
    const bool is_scaling = is_contained({Instruction::Mul, Instruction::Shl}, step->getOpcode()) &&
                            any_of(step->operands(), [&](const Value* v) { return lanes.along(v).is_uniform(); });
    if (!is_scaling && !step->getType()->isIntegerTy(1) && !(disjoint && disjoint->isDisjoint()) &&
        !isa<PHINode, GetElementPtrInst, SExtInst, ZExtInst, TruncInst, FreezeInst, AddrSpaceCastInst>(step) &&
        !is_contained({Instruction::Add, Instruction::Sub}, step->getOpcode())) {
      origin = Origin::computed;
    }
    steps.insert_range(step->operand_values());
  }
  return origin;
}

class PlanExplainer {
 public:
  PlanExplainer(Function& item, const Tile& tile, const KernelInfo& kernel, const std::set<Point>& branches)
      : item_(item), lanes_(item, tile), kernel_(kernel), branches_(branches) {}

  std::vector<Remark> run() {
    for (BasicBlock& block : item_) {
      DenseMap<const Instruction*, size_t> fields;
      for (const Record& record : find_records(block, lanes_)) {
        for (const Instruction* field : record.fields) fields[field] = record.fields.size();
      }
      for (Instruction& instruction : block) {
        if (accessed_pointer(instruction)) explain_access(instruction, fields.lookup_or(&instruction, 1));
        if (isa<SelectInst, BranchInst>(instruction)) explain_branch(instruction);
      }
    }
    const auto all = make_second_range(remarks_);
    return {all.begin(), all.end()};
  }

 private:
  void add(const DILocation* location, Remark remark) {
    if (!location || location->getLine() == 0) return;
    remark.place = place_of(location);
    remarks_.try_emplace({location->getFilename(), location->getLine(), remark.message}, remark);
  }

  void explain_branch(const Instruction& branch) {
    const auto* test = dyn_cast<Instruction>(branch.getOperand(0));
    if (!test || lanes_.is_uniform(test)) return;
    const DILocation* location = branch.getDebugLoc();
    if (!branches_.contains(point_of(location))) location = test->getDebugLoc();
    if (!branches_.contains(point_of(location))) return;
    const Loop* loop = lanes_.loops().getLoopFor(branch.getParent());
    const Origin origin = origin_of(test, lanes_);
    if (isa<SelectInst>(branch)) {
      add(location,
          {"divergent-branch", {}, "", "neighbours may disagree here, but both ways are short and no jump is left"});
    } else if (loop && loop->isLoopExiting(branch.getParent())) {
      add(location,
          {"divergent-loop",
           {},
           "",
           "neighbours may leave this loop at different times, and all wait for the last",
           origin == Origin::linear ? "" : "Give neighbouring work-items like amounts of work, or one fixed count."});
    } else if (origin == Origin::linear) {
      add(location, {"divergent-branch", {}, "", "this tests the id, so neighbours disagree only at the boundary"});
    } else {
      add(location,
          {"divergent-branch",
           {},
           "",
           concat("neighbours may disagree here, by ", origin == Origin::data ? "their data" : "their ids",
                  ", and then both ways run under masks"),
           "Arrange for neighbouring work-items to go the same way, or move what both ways do out of the branch."});
    }
  }

  /// Empty for the tables and the scratch memory of built-ins.
  std::string name_of(Value* pointer) const {
    if (const std::optional<size_t> index = argument_behind(pointer, kernel_)) return kernel_.args[*index].name;
    const SmallVector<Value*, 2> roots = roots_of(pointer);
    if (roots.empty() || isa<CallInst>(roots[0])) return "";
    if (isa<GlobalVariable, AllocaInst>(roots[0])) {
      const DIVariable* variable = variable_of(*roots[0]);
      return variable ? variable->getName().str() : "";
    }
    const AddressSum sum = address_sum(pointer, item_.getDataLayout(), true, [](const Value*) { return true; });
    for (const ArgInfo& argument : kernel_.args) {
      const auto is_offset = [&](const AddressSum::Term& term) {
        return record_offset(term.first) == record_offset_of(argument);
      };
      if (argument.kind == ArgKind::local && any_of(sum.terms, is_offset)) return argument.name;
    }
    return "memory";
  }

  void explain_access(Instruction& access, size_t fields) {
    Value* pointer = accessed_pointer(access);
    const std::string name = record_offset(&access) ? "" : name_of(pointer);
    const Shape& shape = lanes_.along(pointer);
    const bool is_private = pointer->getType()->getPointerAddressSpace() == WEFT_PRIVATE;
    if (name.empty() || (is_private && shape.is_uniform())) return;
    const auto say = [&](const char* kind, const std::string& how, const char* advice = "") {
      const char* verb = isa<LoadInst>(access) ? "reads " : isa<StoreInst>(access) ? "writes " : "updates ";
      add(access.getDebugLoc(), {kind, {}, name, verb + name + how, advice});
    };
    if (!isa<LoadInst, StoreInst>(access)) {
      const bool is_local = pointer->getType()->getPointerAddressSpace() == WEFT_LOCAL;
      return say("atomic", shape.is_uniform() ? " at one address" : " one work-item at a time",
                 is_local || shape.is_uniform() ? "" : "Gather the group's updates in local memory first.");
    }
    if (shape.is_uniform()) return say("uniform", " once for all neighbours");
    if (is_private) return say("gathered", ", a private array, at an index that differs between neighbours");
    const uint64_t size = item_.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)) * fields;
    const std::optional<int64_t> stride = shape.is_linear() ? shape.offset(1) : likely_stride(pointer, lanes_);
    constexpr const char* transpose =
        "Let the id that neighbours differ in be the last index: transpose the data, or split structures into arrays.";
    if (stride && static_cast<uint64_t>(std::abs(*stride)) <= size) {
      say("contiguous",
          shape.is_linear() ? " side by side with its neighbours" : " side by side with its neighbours, in most tiles");
    } else if (stride) {
      say("strided", concat(", ", std::abs(*stride), " bytes from its neighbour"), transpose);
    } else if (const Origin origin = origin_of(pointer, lanes_); origin == Origin::linear) {
      say("strided", " at a distance from its neighbour that the launch decides", transpose);
    } else {
      say("gathered", origin == Origin::data ? " at an index that comes from data" : " at an irregular index",
          "Each work-item makes its own access. Order the data so that neighbours' indices are consecutive, if you "
          "can.");
    }
  }

  Function& item_;
  const Lanes lanes_;
  const KernelInfo& kernel_;
  const std::set<Point>& branches_;
  std::map<std::tuple<StringRef, unsigned, std::string>, Remark> remarks_;
};

std::string meaning_of(const CpuVariant& variant) {
  const Plan& plan = variant.plan;
  if (plan.lanes == 1) return "work-items run one at a time";
  constexpr std::array axes{"dimension 0", "dimension 1", "dimension 2", "the local linear id"};
  std::string text = concat(plan.lanes, " neighbours in ", axes[plan.along], " run as one instruction stream");
  if (plan.rows > 1) text += concat(", ", plan.rows, " rows at a time");
  if (plan.interior) text += "; tiles away from the edges skip bounds tests";
  if (plan.chunk)
    text += concat("; the main loop runs ", plan.chunk, " iterations for a block of work-items at a time");
  if (variant.layout.waits) text += "; where a work-item may wait for another, they run one at a time";
  return text;
}

}  // namespace

unsigned dimensions_used(const Module& module, const KernelInfo& kernel) {
  LLVMContext context;
  const std::unique_ptr<llvm::Module> ir = isolate_kernel(module, kernel, context);
  Function& function = *ir->getFunction(kernel.name);
  flatten(function);
  uint64_t last = 0;
  for (const Instruction& call : instructions(function)) {
    if (!is_contained({"get_global_id", "get_local_id", "get_group_id"}, builtin_name(call))) continue;
    if (const auto* dimension = dyn_cast<ConstantInt>(call.getOperand(0)))
      last = std::max(last, dimension->getLimitedValue(2));
  }
  return last + 1;
}

void explain_plan(const Module& module, const KernelInfo& kernel, const VariantRequest& request, KernelReport& report) {
  LLVMContext context;
  const std::set<Point> branches = branches_in_source(*isolate_kernel(module, kernel, context));
  const std::unique_ptr<TargetMachine> machine = create_cpu_machine(host_cpu(), true);
  CpuVariant variant;
  inspect_cpu_plan(module, kernel, request, host_cpu(), *machine, context, variant, [&](Function& item, Tile tile) {
    tile.rows = 1;
    tile.lanes = std::max(tile.lanes, 4U);
    report.remarks = PlanExplainer(item, tile, kernel, branches).run();
  });
  report.plan = variant.plan.to_text();
  report.plan_meaning = meaning_of(variant);
}

}  // namespace weft::compiler
