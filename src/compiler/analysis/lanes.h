// The shape of every value of a function, for one tile.
#pragma once

#include <array>
#include <unordered_map>

#include "compiler/analysis/item.h"
#include "compiler/analysis/lane_flow.h"
#include "compiler/analysis/shape.h"

namespace weft::compiler {

/// Work-items that run as one instruction stream: `rows` runs of `lanes`.
/// Its first work-item's position and slot are multiples of its size.
struct Tile {
  unsigned lanes = 1, rows = 1;
  Param lane_axis = Param::x, row_axis = Param::y;
  unsigned row_slots = 0;       // How far apart the rows' slots are.
  bool small_objects = false;   // No object that the kernel reaches has 2 GiB.
  bool guesses_boldly = false;  // Irregular accesses may get further code, for patterns that they are likely to have.
  bool whole_group = false;     // Instead of all the above: any work-items of a group, not in step.
};

/// Needs the form that `LaneFlow` does, with loop-closed SSA.
class Lanes {
 public:
  Lanes(llvm::Function& function, const Tile& tile);

  /// From lane to lane within a row.
  const Shape& along(const llvm::Value* value) const { return shape(0, value); }
  /// From row to row within a lane.
  const Shape& across(const llvm::Value* value) const { return shape(1, value); }
  bool is_uniform(const llvm::Value* value) const { return along(value).is_uniform() && across(value).is_uniform(); }

  const Tile& tile() const { return tile_; }
  const LaneFlow& flow() const { return flow_; }
  const llvm::DominatorTree& dominators() const { return dominators_; }
  const llvm::LoopInfo& loops() const { return loops_; }

 private:
  const Shape& shape(unsigned axis, const llvm::Value* value) const;
  Shape derive(unsigned axis, const llvm::Instruction& instruction) const;
  Shape derive_phi(unsigned axis, const llvm::PHINode& phi) const;
  void settle(unsigned axis);

  Tile tile_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  LaneFlow flow_;
  mutable std::array<std::unordered_map<const llvm::Value*, Shape>, 2> shapes_;
};

}  // namespace weft::compiler
