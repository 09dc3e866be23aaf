#include "compiler/transform/geometry.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr uint64_t block_items = 8192;

/// The tile in the middle of the launch.
Typical typical_tile(const Geometry& geometry, const VariantRequest& request) {
  const LaunchHeader launch = request.sample_header();
  Typical typical{request.sample};
  const auto at = [&](Param which) -> uint64_t& { return typical.parameters[std::to_underlying(which)]; };
  for (unsigned d = 0; d < 3; ++d) {
    // A little off the centre, which is where index arithmetic likes to wrap around.
    at(Param::x + d) = (geometry.flat ? launch.global[d] * 7 / 17 : launch.local[d] / 2);
    at(Param::group_x + d) = launch.groups[d] * 7 / 17;
    at(Param::size_x + d) = launch.local[d];
  }
  at(Param::linear) = launch.local[0] * launch.local[1] * launch.local[2] / 2;
  at(geometry.tile.lane_axis) = alignDown(at(geometry.tile.lane_axis), geometry.tile.lanes);
  at(geometry.tile.row_axis) = alignDown(at(geometry.tile.row_axis), geometry.tile.rows);
  return typical;
}

}  // namespace

Geometry lay_out_tiles(const Plan& plan, const PlanLimits& limits, const VariantRequest& request, const Facts& facts,
                       VariantLayout& layout) {
  Geometry g{.flat = limits.flat, .order = dimension_order(plan.along)};
  g.tile = {plan.lanes,
            plan.rows,
            plan.along == Plan::linear ? Param::linear : Param::x + g.order[0],
            Param::x + g.order[1],
            plan.lanes,
            limits.small_objects};
  g.keeps_items = limits.has_barriers || plan.chunk != 0;
  const uint64_t group_size = facts.group_size();
  g.most_work_items = group_size != 0 ? group_size : cpu_max_work_group_size;
  layout.whole_groups = !limits.flat;

  uint64_t row_length = g.is_linear() ? g.most_work_items : facts.local_size(0);
  uint64_t row_count = g.is_linear() ? 1 : facts.local_size(1) * facts.local_size(2);
  layout.grain[g.order[0]] = plan.lanes;
  layout.grain[g.order[1]] = plan.rows;
  if (limits.flat && plan.block != 0) {
    // As tall as leaves a few blocks for each thread.
    const Size3 global = request.sample_header().global;
    const uint64_t strips = divideCeil(global[g.order[0]], plan.block) * global[g.order[2]];
    const uint64_t tallest =
        std::min(global[g.order[1]], global[g.order[1]] * strips / (uint64_t{8} * request.threads));
    row_length = plan.block;
    row_count = alignTo(std::clamp<uint64_t>(tallest, 1, std::max<uint64_t>(block_items / plan.block, 1)), plan.rows);
    g.block[g.order[0]] = layout.grain[g.order[0]] = row_length;
    g.block[g.order[1]] = layout.grain[g.order[1]] = row_count;
    g.block[g.order[2]] = 1;
  }
  if (g.keeps_items) g.tile.row_slots = alignTo(row_length, plan.lanes);
  g.slots = uint64_t{g.tile.row_slots} * (g.keeps_items ? row_count : plan.rows);
  g.typical = typical_tile(g, request);
  return g;
}

bool fills(const Geometry& geometry, unsigned lanes, unsigned rows, const Facts& facts, std::array<uint8_t, 3>& used) {
  const unsigned along = geometry.order[0], across = geometry.order[1];
  if (geometry.flat) {
    if (facts.traits.multiple[along] < lanes || facts.traits.multiple[across] < rows) return false;
    used[along] = std::max<unsigned>(used[along], lanes);
    used[across] = std::max<unsigned>(used[across], rows);
    return true;
  }
  if (!facts.traits.uniform_groups || facts.local_size(0) == 0) return false;
  if (geometry.is_linear()) return geometry.most_work_items % lanes == 0;
  return facts.local_size(along) % lanes == 0 && facts.local_size(across) % rows == 0;
}

void derive_positions(Function& item, const Facts& facts) {
  IRBuilder<> builder(&item.getEntryBlock(), item.getEntryBlock().begin());
  Value* rest = param(item, Param::linear);
  for (unsigned d = 0; d < 3; ++d) {
    const bool is_known = facts.local_size(d) == 1 || (facts.local_size(d) != 0 && facts.traits.uniform_groups);
    Value* size = is_known ? ConstantInt::get(rest->getType(), facts.local_size(d))
                           : static_cast<Value*>(param(item, Param::size_x + d));
    bool is_last = true;
    for (unsigned later = d + 1; later < 3; ++later)
      is_last &= facts.local_size(later) == 1 || facts.global_size(later) == 1;
    param(item, Param::x + d)->replaceAllUsesWith(is_last ? rest : builder.CreateURem(rest, size));
    rest = is_last ? Constant::getNullValue(rest->getType()) : builder.CreateUDiv(rest, size);
  }
}

}  // namespace weft::compiler
