// Which versions a region gets on a CPU, and the passes that make them.
#pragma once

#include "compiler/transform/optimiser.h"
#include "compiler/transform/tile_loops.h"

namespace weft::compiler {

/// The instructions that a kernel's regions may have in all, as whole tiles.
inline constexpr uint64_t most_tile_size = 16000;

class RegionCompiler {
 public:
  /// A plan that the user has forced is kept to, however large its code.
  RegionCompiler(const Plan& plan, bool is_forced, const PlanLimits& limits, const Geometry& geometry,
                 const Facts& facts, const CpuTarget& target, Optimiser& optimiser)
      : plan_(plan),
        is_forced_(is_forced),
        limits_(limits),
        geometry_(geometry),
        facts_(facts),
        target_(target),
        optimiser_(optimiser) {}

  RegionCode compile(llvm::Function& region, bool is_tidy);

  /// What the code so far needs the range's sizes to be multiples of.
  std::array<uint8_t, 3> used_multiple() const { return used_multiple_; }

 private:
  RegionCode build_tiles(llvm::Function& region);
  llvm::Function& unrolled_copy(llvm::Function& region);
  llvm::Function* specialise_for_whole_tiles(llvm::Function& region);
  void tidy_up(llvm::Function& region);

  const Plan& plan_;
  const bool is_forced_;
  const PlanLimits& limits_;
  const Geometry& geometry_;
  const Facts& facts_;
  const CpuTarget& target_;
  Optimiser& optimiser_;
  uint64_t size_so_far_ = 0;
  std::array<uint8_t, 3> used_multiple_{1, 1, 1};
};

}  // namespace weft::compiler
