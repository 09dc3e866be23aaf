#pragma once

#include "compiler/analysis/lanes.h"
#include "compiler/analysis/typical.h"
#include "compiler/transform/choose_plan.h"

namespace weft::compiler {

/// How a box is cut up.
struct Geometry {
  /// Positions run over the range rather than over a work-group.
  bool flat = false;
  /// The dimensions that lanes and rows run along, and the other one.
  std::array<unsigned, 3> order{0, 1, 2};
  Tile tile;
  /// Where flat, the work-items that finish each region before any starts the next; 0 stands for the whole box.
  Size3 block{};
  /// Whether each work-item of a block or group has a slot of its own, rather than each of a tile.
  bool keeps_items = false;
  uint64_t slots = 1;
  uint64_t most_work_items = 1;  // In a work-group.
  Typical typical;

  bool is_linear() const { return tile.lane_axis == Param::linear; }
};

/// The geometry of a plan that the limits allow. Notes the grain in `layout`.
Geometry lay_out_tiles(const Plan& plan, const PlanLimits& limits, const VariantRequest& request, const Facts& facts,
                       VariantLayout& layout);

/// Whether tiles of this size fill every box. Raises `used` to the multiples of the facts that the answer rests on.
bool fills(const Geometry& geometry, unsigned lanes, unsigned rows, const Facts& facts, std::array<uint8_t, 3>& used);

/// Computes the local id from the local linear id, for tiles that run along that.
void derive_positions(llvm::Function& item, const Facts& facts);

}  // namespace weft::compiler
