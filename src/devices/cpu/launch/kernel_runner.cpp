#include "devices/cpu/launch/kernel_runner.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/target/cpu_target.h"
#include "devices/cpu/launch/dispatch.h"
#include "runtime/local_size.h"
#include "runtime/variants/variant_set.h"

namespace weft::cpu {

using namespace std::chrono_literals;
using compiler::Box;
using compiler::Size3;

namespace {

constexpr uint64_t usual_group_size = 256;
constexpr uint64_t most_group_private_bytes = uint64_t{256} << 20;
constexpr Nanoseconds slab_time = 40ms;
constexpr uint64_t slabs_in_a_trial = 64;
/// A challenger may be many times slower. Before it gets a launch this long to itself, it runs a part of it.
constexpr Nanoseconds probed_time = 4ms;
constexpr uint64_t probes_in_a_launch = 16;
constexpr double hopeless_ratio = 3;
/// The estimate for a launch that may take any time. It is too long for the launch to run inside an enqueue.
constexpr std::chrono::nanoseconds min_unreliable_time = 1ms;

/// Machines that share a cache folder may each have their own best plan.
std::string processor_name() { return compiler::host_cpu().name + compiler::host_cpu().features; }

/// Where a slab of about `wanted` layers ends: where any variant's box may, and with work for every thread.
uint64_t cut(const BoundLaunch& launch, const LaunchRecord& record, const Box& rest, unsigned d,
             const compiler::VariantLayout& layout, unsigned threads, uint64_t wanted) {
  if (layout.waits) return rest.end[d];
  const uint64_t layers = rest.end[d] - rest.begin[d];
  const bool may_be_odd = (record.traits().odd_edges >> d & 1) != 0;
  const uint64_t quantum =
      std::lcm(launch.range.local[d], may_be_odd ? compiler::least_share_multiples[d] : compiler::share_multiple);
  const Size3& grain = layout.whole_groups ? launch.range.local : layout.grain;
  const uint64_t fewest = 16 * uint64_t{threads} * grain[0] * grain[1] * grain[2] / (rest.work_items() / layers);
  const uint64_t taken = (std::max(fewest, wanted) / quantum + 1) * quantum;
  return 2 * taken > layers ? rest.end[d] : rest.begin[d] + taken;
}

/// Where the next slab of the box ends. A long launch runs in slabs along its last dimension, so that it can change
/// to a better variant on the way.
///
/// In a trial it is thin, so that both variants get like parts of the range. So is a shorter share's, since a whole
/// team would wait for a slow challenger.
uint64_t slab_end(const BoundLaunch& launch, const LaunchRecord& record, const Box& rest, unsigned d,
                  const VariantSet::Choice& choice, unsigned threads) {
  const Box whole = launch.box();
  const uint64_t items = rest.work_items(), layers = rest.end[d] - rest.begin[d];
  const Nanoseconds time = choice.item_time * items / threads;
  const bool is_thin =
      choice.is_on_trial && (rest.begin[d] != whole.begin[d] || (launch.share && time > slab_time / 4));
  if (time < 4 * slab_time && !is_thin) return rest.end[d];
  auto wanted = static_cast<uint64_t>(static_cast<double>(layers) * std::min(slab_time / time, 1.0));
  if (choice.is_on_trial) wanted = std::min(wanted, (whole.end[d] - whole.begin[d]) / slabs_in_a_trial);
  return cut(launch, record, rest, d, choice.variant->layout, threads, wanted);
}

Timing run_box(const VariantSet::Choice& choice, const LaunchRecord& record, const Box& box, Crew& crew) {
  // A guess may be far too low, so an untimed launch gets every thread.
  const Nanoseconds expected = choice.item_time * box.work_items();
  return dispatch(static_cast<const compiler::CpuVariant&>(*choice.variant), record.header(), box,
                  choice.is_timed ? expected : std::max<Nanoseconds>(expected, 1ms), crew);
}

SharedVariant compile(const compiler::Module& module, const compiler::KernelInfo& kernel,
                      const compiler::VariantRequest& request) {
  return std::make_shared<compiler::CpuVariant>(compile_cpu_variant(module, kernel, request));
}

}  // namespace

uint32_t sub_group_size(const compiler::KernelInfo& kernel) { return compiler::cpu_sub_group_size(kernel); }

uint64_t work_group_size_limit(const compiler::KernelInfo& kernel) {
  if (!kernel.uses_barriers) return max_work_group_size;
  return std::clamp<uint64_t>(std::bit_floor(most_group_private_bytes / (kernel.private_bytes + 1)), 1,
                              max_work_group_size);
}

Size3 choose_local_size(const compiler::KernelInfo& kernel, const compiler::NDRange& range, unsigned threads) {
  const uint64_t for_each_thread = std::max<uint64_t>(range.work_items() / threads, 1);
  uint64_t room = std::min({usual_group_size, work_group_size_limit(kernel), for_each_thread});
  Size3 local{1, 1, 1};
  for (unsigned d = 0; d < range.dimensions && local[0] * local[1] < 16; ++d) {
    local[d] = largest_divisor(std::max<uint64_t>(range.global[d], 1), room);
    room /= local[d];
  }
  return local;
}

KernelRunner::KernelRunner(std::shared_ptr<const compiler::Module> module, const compiler::KernelInfo& kernel)
    : variants_(std::make_shared<VariantSet>(std::move(module), kernel,
                                             VariantTarget{processor_name(), 5us, compile, true})) {}

void KernelRunner::anticipate(unsigned threads) {
  const compiler::KernelInfo& kernel = variants_->kernel();
  // Without its local size or its images' formats, a kernel's code would be far worse than that of a first launch.
  const bool needs_facts =
      kernel.uses_barriers || kernel.uses_sub_groups || kernel.local_bytes != 0 ||
      std::ranges::any_of(kernel.args, [](const compiler::ArgInfo& argument) {
        return argument.kind == compiler::ArgKind::local || argument.kind == compiler::ArgKind::image;
      });
  if (!needs_facts) variants_->anticipate(threads);
}

void KernelRunner::prepare(const BoundLaunch& launch, const Crew& crew) {
  variants_->prepare(LaunchRecord(launch, variants_->kernel()), crew.size());
}

std::optional<std::chrono::nanoseconds> KernelRunner::estimate(const BoundLaunch& launch) const {
  const std::optional<VariantSet::Estimate> estimate =
      variants_->estimate_time(LaunchRecord(launch, variants_->kernel()));
  if (!estimate) return {};
  const Nanoseconds min_time = estimate->is_reliable ? 0ns : min_unreliable_time;
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::clamp<Nanoseconds>(estimate->item_time * launch.range.work_items(), min_time, 1h));
}

void KernelRunner::run(const BoundLaunch& launch, Crew& crew) {
  const LaunchRecord record(launch, variants_->kernel());
  const compiler::NDRange& range = launch.range;
  const unsigned last = range.global[2] > 1 ? 2 : range.global[1] > 1 ? 1 : 0;
  const Box whole = launch.box();
  for (Box rest = whole; rest.work_items() != 0;) {
    const VariantSet::Choice choice = variants_->choose(record, crew.size());
    Box slab = rest;
    slab.end[last] = slab_end(launch, record, rest, last, choice, crew.size());
    const uint64_t items = slab.work_items();
    Box probe = slab;
    if (choice.is_untried && choice.item_time * items / crew.size() > probed_time) {
      probe.end[last] = cut(launch, record, slab, last, choice.variant->layout, crew.size(),
                            (slab.end[last] - slab.begin[last]) / probes_in_a_launch);
    }
    Timing timing = run_box(choice, record, probe, crew);
    rest.begin[last] = slab.begin[last] = probe.end[last];
    if (slab.work_items() != 0) {
      if (timing.busy > hopeless_ratio * choice.item_time * probe.work_items()) {
        variants_->dismiss(choice);
        continue;
      }
      const Timing remainder = run_box(choice, record, slab, crew);
      timing.elapsed += remainder.elapsed;
      timing.busy += remainder.busy;
      rest.begin[last] = slab.end[last];
    }
    if (items != whole.work_items()) timing.slab_of = whole.work_items();
    if (launch.share) timing.share = whole.work_items();
    variants_->report(choice, record, items, timing);
  }
}

}  // namespace weft::cpu
