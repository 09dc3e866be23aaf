#include "compiler/transform/gpu/gpu_planner.h"

#include <llvm/IR/InstIterator.h>

#include <bit>

#include "compiler/analysis/lanes.h"
#include "compiler/transform/lay_out_private.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr uint64_t most_block_local_bytes = 48 << 10, most_tile_private_bytes = 64;
constexpr uint64_t most_tile = 64, most_carried = 80, most_tile_instructions = 5000;

unsigned row_dimension(const Plan& plan) { return plan.along == Plan::z ? 2 : 1; }

/// The largest power of two up to `most`, itself one, that divides the size.
uint32_t dividing(uint32_t most, uint64_t size) { return std::min<uint64_t>(most, size & -size); }

}  // namespace

GpuPlanner::GpuPlanner(Function& item, const GpuLimits& limits, const VariantRequest& request, const Facts& facts)
    : limits_(limits), facts_(facts), launch_(request.sample_header()), processors_(request.threads) {
  limits_.tiles &= limits.flat || (facts.local_size(0) != 0 && facts.traits.uniform_groups);
  if (limits_.tiles) survey(item);
}

void GpuPlanner::survey(Function& item) {
  const Lanes group(item, {.whole_group = true}), neighbours(item, {.lanes = 2, .rows = 2});
  const Lanes groups(item, {.lanes = 3, .rows = 3, .lane_axis = Param::group_x, .row_axis = Param::local});
  for (Instruction& instruction : instructions(item)) {
    const LaneFlow::Step& step = group.flow().step_of(instruction.getParent());
    const Loop* loop = group.loops().getLoopFor(step.block);
    size_ += isa<PHINode, GetElementPtrInst, CastInst>(instruction) ? 0 : 1;
    if (isa<PHINode>(instruction) && loop && loop->getHeader() == step.block && !neighbours.is_uniform(&instruction)) {
      carried_ += divideCeil(item.getDataLayout().getTypeStoreSize(instruction.getType()), 4);
    }
    has_loops_ |= loop != nullptr;
    has_uneven_loops_ |= loop && step.divergent && loop->isLoopExiting(step.block);
    has_volatile_ |= instruction.isVolatile();
    if (primitive_of(&instruction) == Primitive::barrier) {
      limits_.tiles &= step.pending.empty();
      can_pack_ &= groups.flow().step_of(step.block).pending.empty();
    }
    if (!isa<LoadInst, StoreInst>(instruction) || record_offset(&instruction)) continue;
    ++accesses_;
    widest_access_ =
        std::max<uint64_t>(widest_access_, item.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)));
    loads_in_loops_ |= loop && isa<LoadInst>(instruction);
    shares_loads_ |= loop && isa<LoadInst>(instruction) && neighbours.along(&instruction).is_uniform();
  }
  limits_.tiles &= private_bytes(item) <= most_tile_private_bytes;
}

void GpuPlanner::shape_block(Plan& plan) const {
  const uint64_t columns = std::bit_ceil(divideCeil(launch_.global[0], plan.lanes));
  const uint64_t lines = std::bit_ceil(divideCeil(launch_.global[1], row_dimension(plan) == 1 ? plan.rows : 1));
  const uint64_t all = launch_.global[0] * launch_.global[1] * launch_.global[2] / plan.lanes / plan.rows;
  const bool is_square = plan.lanes >= 4 && plan.rows >= 4;
  const uint64_t threads =
      std::clamp<uint64_t>(std::bit_floor(all / (4 * processors_)), 64, plan.lanes >= 4 ? 128 : 256);
  if (plan.width == 0) {
    plan.width = launch_.dimensions == 1
                     ? threads
                     : std::max(std::clamp<uint64_t>(columns, 8, is_square ? 8 : 32), threads / lines);
  }
  if (plan.height == 0) plan.height = std::max<uint64_t>(threads / plan.width, 1);
  plan.height = launch_.dimensions == 1 ? 1 : std::min<uint64_t>(plan.height, gpu_max_work_group_size / plan.width);
}

Plan GpuPlanner::allow(Plan plan) const {
  plan.block = plan.stream = 0;
  plan.chunk = has_loops_ && plan.chunk > 1 ? std::bit_floor(std::min(plan.chunk, 16U)) : 0;
  if (plan.plain) plan = {.plain = 1};
  if (!limits_.tiles) plan.lanes = plan.rows = 1;
  plan.lanes = std::min(plan.lanes, 16U);
  plan.rows = launch_.global[row_dimension(plan)] == 1 ? 1 : std::min<uint32_t>(plan.rows, most_tile / plan.lanes);
  // Volatile accesses are how older kernels count on a warp's work-items going in step.
  if (!limits_.flat && has_volatile_) plan.spread = Plan::groups;
  if (limits_.flat) {
    if (plan.spread == Plan::groups) plan.spread = Plan::strided;
    shape_block(plan);
  } else if (plan.spread == Plan::groups) {
    plan.rows = 1;
    while (plan.lanes > 1 && plan.lanes * limits_.group_bytes > most_block_local_bytes) plan.lanes /= 2;
  } else if (limits_.tiles) {
    plan.lanes = dividing(plan.lanes, facts_.local_size(0));
    plan.rows = dividing(plan.rows, facts_.local_size(row_dimension(plan)));
  }
  if (!limits_.flat) plan.width = plan.height = 0;
  if (plan.rows == 1 || plan.along != Plan::z) plan.along = Plan::x;
  if (plan.lanes == 1) plan.spread = Plan::adjacent;
  // The tiles that are not interior run one work-item after another, which cannot share a barrier.
  if (plan.lanes * plan.rows == 1 || (!limits_.flat && plan.spread != Plan::groups)) plan.interior = 0;
  return plan;
}

bool GpuPlanner::is_sensible(const Plan& plan) const {
  const uint64_t tile = uint64_t{plan.lanes} * plan.rows;
  const uint64_t threads = launch_.global[0] * launch_.global[1] * launch_.global[2] / tile;
  return tile == 1 || (threads >= processors_ * 96 && carried_ * tile <= most_carried &&
                       size_ * tile * std::max(plan.chunk, 1U) <= most_tile_instructions &&
                       grid_of(plan).threads >= gpu_sub_group_size);
}

Plan GpuPlanner::shrunk(Plan plan) const {
  while (!is_sensible(allow(plan))) (plan.rows >= plan.lanes ? plan.rows : plan.lanes) /= 2;
  return allow(plan);
}

Plan GpuPlanner::choose(bool hot) const {
  Plan plan{.interior = 1, .unroll = hot};
  if (!hot) return allow(plan);
  const bool is_mostly_arithmetic = has_loops_ && !loads_in_loops_;
  if (!limits_.flat && !shares_loads_) {
    plan.lanes = has_uneven_loops_ || is_mostly_arithmetic ? 1 : size_ < 120 ? 8 : 4;
    plan.spread = Plan::groups;
  } else if (launch_.global[2] >= 16 && limits_.flat) {
    plan.rows = 4;
    plan.along = Plan::z;
  } else {
    // Enough lanes for 16-byte accesses, and more where a long window of inputs slides along.
    const uint64_t lanes =
        launch_.dimensions == 1 && accesses_ >= 32 ? 8 : std::clamp<uint64_t>(16 / widest_access_, 1, 4);
    plan.lanes = has_uneven_loops_ || is_mostly_arithmetic ? 1 : std::bit_floor(lanes);
    plan.rows = 4;
  }
  plan = shrunk(plan);
  plan.chunk = loads_in_loops_ && (plan.lanes > 1 || has_uneven_loops_) ? 4 : 0;
  return shrunk(plan);
}

std::vector<Plan> GpuPlanner::neighbours(const Plan& plan) const {
  std::vector<Plan> plans;
  const auto offer = [&](const auto& change) {
    Plan other = plan;
    other.interior = plan.interior || plan.lanes * plan.rows == 1;
    change(other);
    other = allow(other);
    if (other != plan && is_sensible(other) && !is_contained(plans, other)) plans.push_back(other);
  };
  offer([](Plan& p) { p.lanes *= 2, p.spread = p.lanes == 2 ? Plan::groups : p.spread; });
  offer([](Plan& p) { p.lanes = p.rows = 1, p.width = p.height = 0; });
  offer([](Plan& p) { p.rows = std::min(2 * p.rows, 8U); });
  offer([](Plan& p) { p.chunk = p.chunk == 0 ? 4 : 0; });
  if (!limits_.flat) offer([](Plan& p) { p.lanes = 2, p.spread = Plan::strided; });
  if (launch_.dimensions > 1) offer([](Plan& p) { p.height = p.width == 8 ? 8 : 16, p.width = p.width == 8 ? 32 : 8; });
  offer([](Plan& p) { p.lanes = std::max(p.lanes / 2, 1U); });
  offer([](Plan& p) { p.rows = std::max(p.rows / 2, 1U); });
  offer([](Plan& p) { p = {}; });
  offer([](Plan& p) {
    p.spread = p.spread == Plan::adjacent && p.lanes > 1 ? Plan::groups : Plan::adjacent, p.lanes = 4;
  });
  offer([](Plan& p) { p.lanes = 1, p.rows = 8; });
  offer([](Plan& p) { p.along = p.along == Plan::z ? Plan::x : Plan::z; });
  offer([](Plan& p) { p.width = p.width == 128 ? 256 : 128, p.height = 1; });
  offer([](Plan& p) { p.chunk = 16; });
  offer([](Plan& p) { p.interior = !p.interior; });
  offer([](Plan& p) { p.unroll = !p.unroll; });
  return plans;
}

ThreadTile GpuPlanner::tile_of(const Plan& plan) const {
  ThreadTile tile{.lanes = plan.lanes, .rows = plan.rows, .row_axis = Param::x + row_dimension(plan)};
  if (plan.spread == Plan::strided) tile.lane_step = limits_.flat ? plan.width : facts_.local_size(0) / plan.lanes;
  if (plan.spread == Plan::groups) tile.lane_axis = Param::group_x, tile.local_step = limits_.group_bytes;
  return tile;
}

GpuGrid GpuPlanner::grid_of(const Plan& plan) const {
  if (limits_.flat) {
    GpuGrid grid{
        .threads = plan.width * plan.height, .flat = 1, .span = {uint64_t{plan.width} * plan.lanes, plan.height, 1}};
    grid.span[row_dimension(plan)] *= plan.rows;
    return grid;
  }
  const auto work_items = static_cast<uint32_t>(facts_.group_size());
  if (plan.spread == Plan::groups) return {.threads = work_items, .span = {plan.lanes, 1, 1}};
  const uint32_t threads = work_items / plan.lanes / plan.rows;
  uint32_t groups =
      limits_.tiles && can_pack_ && threads < gpu_sub_group_size && std::has_single_bit(threads) ? 64 / threads : 1;
  while (groups > 1 && groups * limits_.group_bytes > most_block_local_bytes) groups /= 2;
  return {.threads = threads * groups, .span = {groups, 1, 1}};
}

}  // namespace weft::compiler
