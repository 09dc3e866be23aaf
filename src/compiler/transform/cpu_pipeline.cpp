// The order of the passes for a CPU.

#include "compiler/transform/cpu_pipeline.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

#include <bit>

#include "compiler/analysis/loop_bounds.h"
#include "compiler/analysis/waiting.h"
#include "compiler/dump.h"
#include "compiler/sub_group_size.h"
#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/choose_plan.h"
#include "compiler/transform/chunk_loop.h"
#include "compiler/transform/debug_frame.h"
#include "compiler/transform/defer_atomics.h"
#include "compiler/transform/geometry.h"
#include "compiler/transform/inline_calls.h"
#include "compiler/transform/isolate_kernel.h"
#include "compiler/transform/lay_out_local.h"
#include "compiler/transform/lay_out_private.h"
#include "compiler/transform/limit_expression_depth.h"
#include "compiler/transform/lower_for_cpu.h"
#include "compiler/transform/lower_queries.h"
#include "compiler/transform/make_exact.h"
#include "compiler/transform/outline_waits.h"
#include "compiler/transform/privatise_locals.h"
#include "compiler/transform/promote_masks.h"
#include "compiler/transform/region_compiler.h"
#include "compiler/transform/scalarise.h"
#include "compiler/transform/simplify_item.h"
#include "compiler/transform/stream_stores.h"
#include "compiler/transform/tile_loops.h"
#include "compiler/transform/vectorise_alone.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr const char* tidy_tiles = "sroa,simplifycfg,early-cse<memssa>,combine,simplifycfg,loop-mssa(licm),adce";
constexpr const char* thorough_tiles =
    "jump-threading,simplifycfg,loop(indvars,loop-deletion,loop-unroll-full),early-cse<memssa>,combine,dse,"
    "loop-mssa(licm),simplifycfg,adce";

constexpr uint64_t most_stack_bytes = 8192;
/// A launch of this many instructions on each thread takes longer than its hot variant takes to compile.
constexpr double eager_cost = 1e9;

/// LLVM's loop passes take time with the square of the number of loops.
constexpr size_t most_optimised_loops = 150;

size_t count_loops(const Function& function) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(function, back_edges);
  return back_edges.size();
}

class CpuPipeline {
 public:
  CpuPipeline(const Module& module, const KernelInfo& kernel, const VariantRequest& request, const CpuTarget& target,
              TargetMachine& machine, CpuVariant& variant)
      : module_(module),
        kernel_(kernel),
        request_(request),
        target_(target),
        optimiser_(machine),
        variant_(variant),
        facts_(variant.facts),
        plan_(variant.plan) {
    facts_ = request.facts;
    facts_.forget_partial_local_size();
    variant.hot = request.hot;
    plan_ = request.plan.value_or(Plan{.lanes = 4, .unroll = request.hot});
    plan_ = plan_.with(module.options.plan);
    plan_.plain |= !module.options.optimise;
    if (plan_.plain) variant.hot = false, facts_.traits.overlapping = ~uint64_t{0};
  }

  std::unique_ptr<llvm::Module> run(LLVMContext& context, PlanInspector inspect = nullptr) {
    std::unique_ptr<llvm::Module> ir = isolate_kernel(module_, kernel_, context);
    if (!inspect && !(module_.options.debug && plan_.plain)) StripDebugInfo(*ir);
    retarget(*ir);
    make_exact(*ir, target_.has_fma);
    item_ = wrap_kernel(*ir, kernel_, Type::getIntNTy(context, facts_.traits.small_range ? 32 : 64));
    inline_calls(*item_, facts_, target_.has_fma, false, module_.options.optimise, optimiser_);
    place_work_items();
    decide_on_lanes();
    optimise_item();
    if (widens()) expand_private_fills(*item_);
    settle_plan();
    if (inspect) return inspect(*item_, geometry_.tile), nullptr;
    if (deserves_eager_facts(request_, variant_)) return nullptr;
    dump(kernel_.name + ".item", *ir);
    if (module_.options.debug) debug_frame_.mark(*item_);
    const Regions regions = lay_out_and_split();
    RegionCompiler compiler(plan_, !module_.options.plan.empty(), limits_, geometry_, facts_, target_, optimiser_);
    const auto code = map_to_vector(regions.list, [&](const Region& region) {
      return compiler.compile(*region.function, region.function == item_ && !geometry_.is_linear());
    });
    Function* entry = build_tile_loops(regions, code, geometry_, facts_);
    facts_.traits.multiple = compiler.used_multiple();
    optimise_entry(*entry);
    limit_expression_depth(*entry);
    for (Function& function : *ir) allow_unaligned_vectors(function);
    return ir;
  }

 private:
  bool widens() const { return plan_.lanes > 1; }
  bool pairs() const { return plan_.lanes == pair_lanes; }

  void retarget(llvm::Module& ir) const {
    ir.setTargetTriple(optimiser_.machine().getTargetTriple());
    ir.setDataLayout(optimiser_.machine().createDataLayout());
    for (Function& function : ir) {
      for (const char* name : {"target-cpu", "target-features", "frame-pointer", "min-legal-vector-width"})
        function.removeFnAttr(name);
      function.removeFnAttr(Attribute::OptimizeNone);
    }
  }

  /// Decides whether tiles keep to work-groups, and answers the work-item functions accordingly.
  void place_work_items() {
    if (module_.options.optimise) optimiser_.run(*item_, "sroa,infer-spaces,lower-expect,early-cse,simplifycfg");
    variant_.layout.waits = limits_.waits = may_wait(*item_);
    if (limits_.waits) order_relaxed_atomics(*item_);
    if (has_groups_of_one()) {
      for (CallInst* barrier : calls_to(Primitive::barrier, *item_)) barrier->eraseFromParent();
      if (!plan_.plain && !variant_.layout.waits) privatise_locals(*item_);
    }
    limits_.has_barriers = !calls_to(Primitive::barrier, *item_).empty();
    if (kernel_.uses_sub_groups) {
      limits_.sub_group_size =
          get_sub_group_size(kernel_, cpu_sub_group_size(kernel_), facts_.traits.sub_group_row_width);
    }
    const bool needs_groups =
        limits_.has_barriers || limits_.sub_group_size != 0 || variant_.layout.waits || uses_local_memory(*item_);
    const bool asks = asks_about_groups(*item_);
    const uint64_t width = facts_.local_size(0);
    limits_.flat =
        !needs_groups && (!asks || (!plan_.plain && (std::has_single_bit(width) || (width != 0 && width % 32 == 0))));
    if (facts_.traits.odd_edges & Traits::odder_edge)
      limits_.flat = false;  // A tile could cross the edge of the share.
    if (limits_.flat && !asks) {
      facts_.forget_groups();
      facts_.traits.uniform_groups = false;
    }
    lower_queries(*item_, facts_, limits_.flat, limits_.sub_group_size);
  }

  /// Widening comes with breaking up the kernel's own vectors, so this is decided before the rest of the plan.
  void decide_on_lanes() {
    uint64_t& most_items = facts_.traits.most_items;
    const bool is_free = !request_.plan && module_.options.plan.empty() && !plan_.plain && limits_.sub_group_size == 0;

    is_fleeting_ = is_free && !variant_.hot && most_items <= few_items && count_loops(*item_) == 0;
    const uint64_t for_each_thread = request_.sample_header().work_items() / request_.threads;
    const bool fills_vectors = for_each_thread >= fewest_vector_lanes;
    const bool is_alone = for_each_thread < pair_lanes || (!limits_.flat && has_groups_of_one()) ||
                          (!fills_vectors && (!limits_.flat || has_vectors(*item_)));
    if (plan_.plain || is_fleeting_ || (is_free && is_alone)) plan_.lanes = 1;
    if (limits_.sub_group_size != 0) plan_.lanes = limits_.sub_group_size;
    const uint64_t too_few = std::min(std::bit_floor(pair_lanes * request_.threads) - 1, 255U);
    most_items = is_fleeting_                ? few_items
                 : is_free && !fills_vectors ? std::max(most_items, too_few)
                                             : item_limits.back();
  }

  bool has_groups_of_one() const { return facts_.group_size() == 1; }

  void optimise_item() {
    if (widens()) scalarise(*item_, optimiser_);
    fold_facts(*item_, facts_);
    if (plan_.plain) return;
    simplify_item(*item_, kernel_, facts_,
                  {.generous = plan_.unroll != 0, .spare_ordinary = widens(), .thorough = variant_.hot}, optimiser_);
    if (widens()) scalarise(*item_, optimiser_);  // SROA may have made vectors and block copies anew.
    fold_facts(*item_, facts_);
  }

  void settle_plan() {
    optimiser_.canonicalise(*item_);
    limit_expression_depth(*item_);
    limits_.small_objects = facts_.traits.small_buffers && !follows_pointers(*item_, kernel_);
    const SmallVector<Instruction*> streamable = find_streamable_stores(*item_, kernel_, facts_);
    limits_.can_stream = !streamable.empty();
    limits_.can_defer = !variant_.layout.waits && mark_deferrable_atomics(*item_, kernel_, facts_);
    limits_.private_bytes = private_bytes(*item_);
    const Planner planner(*item_, limits_, request_, facts_, target_);
    if (!request_.plan && widens()) plan_ = planner.choose(variant_.hot).with(module_.options.plan);
    if (!module_.options.optimise) plan_.plain = 1;
    if (limits_.flat && facts_.traits.odd_edges != 0) plan_.along = Plan::x;
    plan_ = planner.allow(plan_);
    // The variant serves every share that it can, so that a launch which comes to be divided keeps its code.
    if (!limits_.flat) facts_.traits.odd_edges |= Traits::odder_edge;
    if (!limits_.flat || plan_.along == Plan::x) facts_.traits.odd_edges |= Traits::odd_edge_in_any_dimension;
    if (module_.options.plan.empty() && !plan_.plain) variant_.alternatives = planner.neighbours(plan_);
    variant_.layout.item_cost = planner.item_cost();
    const LoopBounds loop_bounds = analyse_loop_bounds(*item_);
    variant_.layout.open_ended = loop_bounds.depends_on_launch;
    variant_.layout.has_data_dependent_loop = loop_bounds.depends_on_memory;
    variant_.layout.size = item_->getInstructionCount();
    if (pairs()) target_ = {.vector_bytes = 16, .has_fma = target_.has_fma};
    geometry_ = lay_out_tiles(plan_, limits_, request_, facts_, variant_.layout);

    for (Instruction* store : plan_.stream ? ArrayRef(streamable) : ArrayRef<Instruction*>()) {
      store->setMetadata(LLVMContext::MD_nontemporal,
                         MDNode::get(store->getContext(), ConstantAsMetadata::get(ConstantInt::get(
                                                              Type::getInt32Ty(store->getContext()), 1))));
    }
    if (geometry_.is_linear()) derive_positions(*item_, facts_);
  }

  Regions lay_out_and_split() {
    BasicBlock* chunked = plan_.chunk != 0 ? find_loop_to_chunk(*item_, Lanes(*item_, geometry_.tile)) : nullptr;
    CallInst* yield = chunked ? chunk_loop(*chunked, plan_.chunk) : nullptr;
    VariantLayout& layout = variant_.layout;
    layout.local_bytes = lay_out_local(*item_, geometry_.most_work_items);
    if (limits_.waits && limits_.sub_group_size != 0) outline_waits(*item_);

    if (widens() || limits_.has_barriers || limits_.private_bytes > most_stack_bytes ||
        !calls_to(Primitive::space_of, *item_).empty()) {
      lay_out_private(*item_, pairs() ? 1 : plan_.lanes, geometry_.slots, scratch_);
    }
    lower_cpu_primitives(*item_, layout.local_bytes, scratch_.size());
    if (!plan_.plain && scratch_.size() != 0) optimiser_.run(*item_, "early-cse,combine");
    return split_regions(*item_, yield, geometry_.slots, scratch_, optimiser_);
  }

  void optimise_entry(Function& entry) {
    inline_everything(entry);
    debug_frame_.finish(entry, kernel_.name);
    demote_local_atomics(entry);
    if (plan_.defer) defer_atomics(entry, *entry.getArg(3), scratch_);
    variant_.layout.scratch_bytes = scratch_.size();
    // All of a vector register is used only where the function asks for it.
    entry.addFnAttr("prefer-vector-width", std::to_string(8 * target_.vector_bytes));
    dump(kernel_.name + ".tiles", *entry.getParent());
    if (plan_.plain || is_fleeting_) optimiser_.machine().setOptLevel(CodeGenOptLevel::None);
    if (plan_.plain) return;
    if (pairs()) optimiser_.run(entry, "sroa,scalarizer<load-store>");
    optimiser_.run(entry, is_fleeting_ ? "sroa,simplifycfg" : tidy_tiles);
    const bool is_thorough = variant_.hot && count_loops(entry) <= most_optimised_loops;
    if (is_thorough && entry.getInstructionCount() <= most_tile_size) optimiser_.run(entry, thorough_tiles);
    if (is_thorough && !widens()) vectorise_alone(entry, optimiser_);
    if (widens() && !pairs() && !target_.has_mask_registers) {
      promote_masks(entry, target_.vector_bytes);
      optimiser_.run(entry, "adce");
    }
  }

  const Module& module_;
  const KernelInfo& kernel_;
  const VariantRequest& request_;
  CpuTarget target_;
  Optimiser optimiser_;
  CpuVariant& variant_;
  Facts& facts_;
  Plan& plan_;
  Function* item_ = nullptr;
  PlanLimits limits_;
  Geometry geometry_;
  DebugFrame debug_frame_;
  Arena scratch_;
  bool is_fleeting_ = false;  // The launch is over sooner than good code for it could be made.
};

}  // namespace

std::unique_ptr<llvm::Module> run_cpu_pipeline(const Module& module, const KernelInfo& kernel,
                                               const VariantRequest& request, const CpuTarget& target,
                                               TargetMachine& machine, LLVMContext& context, CpuVariant& variant) {
  return CpuPipeline(module, kernel, request, target, machine, variant).run(context);
}

bool deserves_eager_facts(const VariantRequest& request, const Variant& variant) {
  const auto items = static_cast<double>(request.sample_header().work_items());
  const double cost = items * static_cast<double>(variant.layout.item_cost) / request.threads;
  return request.eager_facts && !variant.plan.plain &&
         cost > eager_cost * (1 + static_cast<double>(variant.layout.size) / 200);
}

void inspect_cpu_plan(const Module& module, const KernelInfo& kernel, const VariantRequest& request,
                      const CpuTarget& target, TargetMachine& machine, LLVMContext& context, CpuVariant& variant,
                      PlanInspector inspect) {
  CpuPipeline(module, kernel, request, target, machine, variant).run(context, inspect);
}

}  // namespace weft::compiler
