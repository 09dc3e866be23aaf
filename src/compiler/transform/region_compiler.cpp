#include "compiler/transform/region_compiler.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/waiting.h"
#include "compiler/transform/active_bound.h"
#include "compiler/transform/block_copy.h"
#include "compiler/transform/interior.h"
#include "compiler/transform/separate_conditions.h"
#include "compiler/transform/unroll_loops.h"
#include "compiler/transform/widen/widen.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr const char* tidy_region = "simplifycfg,early-cse<memssa>,combine,simplifycfg,loop-mssa(licm),adce";
constexpr uint64_t most_unrolled_size = 8000;

}  // namespace

void RegionCompiler::tidy_up(Function& region) {
  optimiser_.run(region, tidy_region);
  optimiser_.canonicalise(region);
}

/// Whole tiles are nearly all of a launch, so only they get larger code: a copy, unrolled as far as is affordable.
Function& RegionCompiler::unrolled_copy(Function& region) {
  const auto copy = [](Function* original) {
    ValueToValueMapTy copies;
    return CloneFunction(original, copies);
  };
  Function* best = copy(&region);
  for (int round = 0; round < 3 && plan_.unroll; ++round) {
    Function* further = copy(best);
    if (!unroll_whole_loops(*further, true, optimiser_) || further->getInstructionCount() > most_unrolled_size) break;
    tidy_up(*further);
    // The interior version turns most gathers into contiguous accesses, so that is the one to measure.
    Function& sample = *copy(further);
    if (plan_.interior && make_interior(sample, geometry_.tile, geometry_.typical)) tidy_up(sample);
    if (widened_size(sample, geometry_.tile, target_) > most_unrolled_size) break;
    best = further;
  }
  return *best;
}

/// Returns their guard, or null.
Function* RegionCompiler::specialise_for_whole_tiles(Function& region) {
  Function* guard = plan_.interior ? make_interior(region, geometry_.tile, geometry_.typical) : nullptr;
  if (guard) tidy_up(region);
  if (plan_.unroll && unroll_row_walks(region, geometry_.tile, optimiser_)) tidy_up(region);
  if (separate_conditions(region, geometry_.tile)) optimiser_.canonicalise(region);
  return guard;
}

RegionCode RegionCompiler::compile(Function& region, bool is_tidy) {
  if (!plan_.plain && !is_tidy) optimiser_.run(region, tidy_region);
  optimiser_.canonicalise(region);
  const Size3 local_size{facts_.local_size(0), facts_.local_size(1), facts_.local_size(2)};
  const bool may_copy = plan_.interior && !limits_.flat && local_size[0] != 0;
  const auto block =
      may_copy ? make_block_copy(region, local_size, geometry_.typical, target_.vector_bytes) : std::nullopt;
  RegionCode code = build_tiles(region);
  if (!block) return code;
  optimiser_.run(*block->rest, "adce,simplifycfg,loop(loop-deletion)");
  tidy_up(*block->rest);
  code.copy = block->copy;
  code.rest = std::make_unique<RegionCode>(build_tiles(*block->rest));
  return code;
}

RegionCode RegionCompiler::build_tiles(Function& region) {
  RegionCode code;
  const Tile& tile = geometry_.tile;
  const bool is_pair = plan_.lanes == pair_lanes;
  for (unsigned i = 0; i < (geometry_.is_linear() ? 1 : 3) && !limits_.flat && !plan_.plain; ++i) {
    code.bounds[i] = make_active_bound(region, i == 0 ? tile.lane_axis : Param::x + i);
  }
  if (plan_.lanes == 1 || (limits_.waits && limits_.sub_group_size == 0 && may_wait(region))) {
    code.edge = &region;
    return code;
  }

  Tile edge = tile;
  edge.rows = 1;
  const unsigned narrowest = limits_.sub_group_size != 0 ? tile.lanes : std::min(tile.lanes, target_.vector_bytes / 4);
  const uint64_t size = is_forced_ ? 0 : is_pair ? region.getInstructionCount() : widened_size(region, tile, target_);
  size_so_far_ += size;
  if (size_so_far_ > most_tile_size) {
    // Compile time comes first: one narrow version, or none where it would mostly run lane by lane.
    edge.lanes = narrowest;
    if (limits_.sub_group_size == 0 &&
        widened_size(region, edge, target_) > 3 * uint64_t{region.getInstructionCount()}) {
      code.edge = &region;
      return code;
    }
  } else if (plan_.interior || tile.rows > 1) {
    Function& whole = unrolled_copy(region);
    code.guard = specialise_for_whole_tiles(whole);
    Tile full = tile;
    full.guesses_boldly = plan_.interior != 0;
    code.whole = widen(whole, full, false, target_);
    if (is_pair) {
      code.edge = &region;
      return code;
    }
    const bool is_bounded_short = code.bounds[0] && tile.lanes > target_.vector_bytes / 4;
    if (!code.guard && !is_bounded_short && fills(geometry_, tile.lanes, tile.rows, facts_, used_multiple_))
      return code;
    edge.lanes = narrowest;
  }
  code.edge = widen(region, edge, !fills(geometry_, edge.lanes, 1, facts_, used_multiple_), target_);
  code.edge_lanes = edge.lanes;
  return code;
}

}  // namespace weft::compiler
