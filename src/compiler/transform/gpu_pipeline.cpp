// The order of the passes for a GPU.

#include "compiler/transform/gpu_pipeline.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/waiting.h"
#include "compiler/dump.h"
#include "compiler/sub_group_size.h"
#include "compiler/target/cpu_code.h"
#include "compiler/transform/freeze_constants.h"
#include "compiler/transform/gpu/convert_by_exponent.h"
#include "compiler/transform/gpu/describe_accesses.h"
#include "compiler/transform/gpu/estimate_maths.h"
#include "compiler/transform/gpu/gpu_planner.h"
#include "compiler/transform/gpu/lower_for_gpu.h"
#include "compiler/transform/gpu/renumber_spaces.h"
#include "compiler/transform/gpu/share_addresses.h"
#include "compiler/transform/gpu/thread_entry.h"
#include "compiler/transform/inline_calls.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/isolate_kernel.h"
#include "compiler/transform/lay_out_local.h"
#include "compiler/transform/limit_expression_depth.h"
#include "compiler/transform/lower_queries.h"
#include "compiler/transform/make_exact.h"
#include "compiler/transform/scalarise.h"
#include "compiler/transform/simplify_item.h"
#include "compiler/transform/unroll_loops.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr const char* final_cleanup = "early-cse<memssa>,combine,simplifycfg,adce";
constexpr const char* tidy_entry = "sroa,simplifycfg,early-cse<memssa>,combine,simplifycfg,infer-ptx-spaces";
constexpr const char* thorough_entry =
    "loop-unroll<O2;no-runtime;no-partial>,sroa,early-cse<memssa>,combine,simplifycfg";
constexpr const char* merge_accesses = "early-cse<memssa>,adce,load-store-vectorizer";

/// No work-group's local memory begins at address 0, which is the null pointer.
constexpr uint64_t local_alignment = 128;

class GpuPipeline {
 public:
  GpuPipeline(const Module& module, const KernelInfo& kernel, const VariantRequest& request, TargetMachine& machine,
              GpuVariant& variant)
      : module_(module),
        kernel_(kernel),
        request_(request),
        machine_(machine),
        optimiser_(host_machine()),
        variant_(variant),
        facts_(variant.facts),
        plan_(variant.plan) {
    facts_ = request.facts;
    facts_.forget_partial_local_size();
    plan_ = request.plan.value_or(Plan{.unroll = request.hot}).with(module.options.plan);
    plan_.plain |= !module.options.optimise;
    variant.hot = request.hot && !plan_.plain;
    if (plan_.plain) facts_.traits.overlapping = ~uint64_t{0};
    facts_.traits.multiple = {1, 1, 1};
    facts_.traits.most_items = item_limits.back();
    facts_.traits.aligned_buffers &= variant.hot;
  }

  std::unique_ptr<llvm::Module> run(LLVMContext& context) {
    std::unique_ptr<llvm::Module> ir = isolate_kernel(module_, kernel_, context);
    StripDebugInfo(*ir);
    ir->setDataLayout(machine_.createDataLayout());
    for (Function& function : *ir) function.removeFnAttr(Attribute::OptimizeNone);
    use_estimates(*ir, module_.options.relaxed_math);
    make_exact(*ir, true);
    item_ = wrap_kernel(*ir, kernel_, Type::getIntNTy(context, facts_.traits.small_range ? 32 : 64));
    inline_calls(*item_, facts_, true, true, true, optimiser_);
    place_work_items();
    if (!plan_.plain)
      simplify_item(*item_, kernel_, facts_,
                    {.generous = plan_.unroll != 0, .scale = variant_.hot ? 4U : 1U, .thorough = variant_.hot},
                    optimiser_);
    fold_facts(*item_, facts_);
    expand_private_fills(*item_);  // The code generator would store single bytes.
    describe_accesses(*item_, kernel_, facts_);
    lay_out_local_memory();
    optimiser_.canonicalise(*item_);
    if (kernel_.uses_sub_groups) lower_sub_groups(*item_, get_launch_sub_group_size());
    dump(kernel_.name + ".item", *ir);
    Function* entry = build_thread_entry(build_code(), variant_, kernel_.block_size);
    inline_everything(*entry);
    finish(*entry);
    return ir;
  }

 private:
  unsigned get_launch_sub_group_size() const {
    return get_sub_group_size(kernel_, get_gpu_sub_group_size(kernel_), facts_.traits.sub_group_row_width);
  }

  /// Decides whether blocks are work-groups, and answers the work-item functions accordingly.
  void place_work_items() {
    optimiser_.run(*item_, "sroa,infer-spaces,lower-expect,early-cse,simplifycfg");
    read_record_directly(*item_);
    const bool waits = may_wait(*item_), asks = asks_about_groups(*item_);
    const bool needs_groups =
        waits || kernel_.uses_sub_groups || uses_local_memory(*item_) || !calls_to(Primitive::barrier, *item_).empty();
    limits_.flat = !needs_groups &&
                   (!asks || (variant_.hot && facts_.local_size(0) != 0 && request_.sample_header().dimensions == 1));
    limits_.tiles =
        !plan_.plain && !waits && !kernel_.uses_sub_groups && (variant_.hot || !module_.options.plan.empty());
    if (facts_.may_be_grid_share()) limits_.flat = limits_.tiles = false;  // Each block is then one work-group.
    if (limits_.flat && !asks) {
      facts_.forget_groups();
      facts_.traits.uniform_groups = false;
    }
    lower_queries(*item_, facts_, limits_.flat, get_launch_sub_group_size());
    fold_facts(*item_, facts_);
  }

  void lay_out_local_memory() {
    if (!uses_local_memory(*item_)) return;
    const uint64_t work_items = facts_.group_size();
    const uint64_t bytes = lay_out_local(*item_, work_items != 0 ? work_items : gpu_max_work_group_size);
    variant_.layout.local_bytes = alignTo(bytes + 1, local_alignment);
    limits_.group_bytes = variant_.layout.local_bytes + request_.sample_header().dynamic_local_bytes;
  }

  ThreadCode build_code() {
    const GpuPlanner planner(*item_, limits_, request_, facts_);
    if (!request_.plan && !plan_.plain) plan_ = planner.choose(variant_.hot).with(module_.options.plan);
    plan_ = planner.allow(plan_);
    if (variant_.hot && module_.options.plan.empty()) variant_.alternatives = planner.neighbours(plan_);
    variant_.layout.item_cost = variant_.layout.size = item_->getInstructionCount();

    ThreadCode code{.tile = planner.tile_of(plan_), .whole = item_, .item = item_};
    if (plan_.interior) make_interior_version(code);
    if (plan_.chunk != 0 && unroll_inner_loops(*code.whole, plan_.chunk, optimiser_))
      optimiser_.run(*code.whole, final_cleanup);
    if (code.tile.size() > 1) {
      optimiser_.canonicalise(*code.whole);
      code.whole = jam(*code.whole, code.tile);
      if (code.whole) optimiser_.run(*code.whole, "loop-mssa(licm)");
    }
    if (!code.whole) {
      plan_.lanes = plan_.rows = 1;
      plan_ = planner.allow(plan_);
      code = {.whole = item_, .item = item_};
    }
    variant_.grid = planner.grid_of(plan_);
    code.group_bytes = limits_.group_bytes;
    if (!limits_.flat && variant_.grid.span[0] > 1)
      facts_.learn(request_.sample, offsetof(LaunchHeader, dynamic_local_bytes), 8);
    return code;
  }

  void make_interior_version(ThreadCode& code) {
    const LaunchHeader launch = request_.sample_header();
    Typical typical{.record = request_.sample};
    for (unsigned d = 0; d < 3; ++d) {
      const auto set = [&](Param first, uint64_t value) { typical.parameters[static_cast<size_t>(first + d)] = value; };
      set(Param::x, (limits_.flat ? launch.global[d] : launch.local[d]) / 2);
      set(Param::group_x, launch.groups[d] / 2);
      set(Param::size_x, launch.local[d]);
    }
    // An odd number of lanes promises nothing about where they begin.
    const ThreadTile& tile = code.tile;
    ValueToValueMapTy copies;
    code.whole = CloneFunction(item_, copies);
    code.guard = make_interior(
        *code.whole,
        {.lanes = tile.lanes | 1, .rows = tile.rows, .lane_axis = tile.lane_axis, .row_axis = tile.row_axis}, typical);
    if (code.guard) optimiser_.run(*code.whole, final_cleanup);
  }

  /// LLVM's own passes for the GPU take address spaces to have PTX's numbers, so they run only from here on.
  void finish(Function& entry) {
    llvm::Module& ir = *entry.getParent();
    renumber_spaces(ir);
    ir.setTargetTriple(machine_.getTargetTriple());
    for (Function& function : ir) {
      if (function.isDeclaration()) continue;
      function.setName(&function == &entry ? gpu_entry_name : "slow_path");
      lower_gpu_primitives(function);
    }
    dump(kernel_.name + ".threads", ir);
    Optimiser optimiser(machine_);
    if (!plan_.plain) {
      optimiser.run(entry, tidy_entry);
      if (variant_.hot) optimiser.run(entry, thorough_entry);
      convert_by_exponent(entry, optimiser);
      share_addresses(entry);
      optimiser.run(entry, merge_accesses);
    }
    settle_estimates(entry);
    limit_expression_depth(entry);
    freeze_generic_constants(entry, 0);  // The code generator infers address spaces once more.
  }

  const Module& module_;
  const KernelInfo& kernel_;
  const VariantRequest& request_;
  TargetMachine& machine_;
  Optimiser optimiser_;  // The host's machine sees nothing special in OpenCL's address spaces.
  GpuVariant& variant_;
  Facts& facts_;
  Plan& plan_;
  Function* item_ = nullptr;
  GpuLimits limits_;
};

}  // namespace

std::unique_ptr<llvm::Module> run_gpu_pipeline(const Module& module, const KernelInfo& kernel,
                                               const VariantRequest& request, TargetMachine& machine,
                                               LLVMContext& context, GpuVariant& variant) {
  return GpuPipeline(module, kernel, request, machine, variant).run(context);
}

}  // namespace weft::compiler
