// The loops that run a box of work-items, region by region and tile by tile.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "compiler/transform/geometry.h"
#include "compiler/transform/split_regions.h"

namespace weft::compiler {

inline constexpr const char* entry_name = "weft_entry";

/// The functions that run one region.
struct RegionCode {
  llvm::Function* whole = nullptr;  // Runs a whole tile, where `guard` allows. May be null.
  llvm::Function* guard = nullptr;  // May be null.
  llvm::Function* edge = nullptr;   // Runs `edge_lanes` of one row anywhere else. Null where there is no such place.
  unsigned edge_lanes = 1;
  std::array<llvm::Function*, 3> bounds{};  // `make_active_bound`, in the geometry's order. May be null.
  llvm::Function* copy = nullptr;           // Of a `BlockCopy`. Where it succeeds, `rest` runs in place of the above.
  std::unique_ptr<RegionCode> rest;
};

/// Makes the function `entry_name`, of the type `CpuEntry`.
llvm::Function* build_tile_loops(const Regions& regions, llvm::ArrayRef<RegionCode> code, const Geometry& geometry,
                                 const Facts& facts);

}  // namespace weft::compiler
