// The cost model: the plan to begin with, and the ones to try after it.
#pragma once

#include <llvm/IR/Function.h>

#include <vector>

#include "compiler/analysis/typical.h"
#include "compiler/cpu_variant.h"
#include "compiler/target/cpu_target.h"

namespace weft::compiler {

/// A tile of two work-items runs in scalar registers, each in the shadow of the other's latencies.
inline constexpr unsigned pair_lanes = 2, fewest_vector_lanes = 4;

/// What a kernel and its launch leave open.
struct PlanLimits {
  bool flat = false;  // Tiles may span work-groups.
  bool has_barriers = false;
  bool waits = false;           // Work-items may wait for one another.
  unsigned sub_group_size = 0;  // If not 0, a tile is one sub-group.
  bool small_objects = false;
  bool can_stream = false;
  bool can_defer = false;
  uint64_t private_bytes = 0;
};

class Planner {
 public:
  /// The item function needs the form that `Lanes` does.
  Planner(llvm::Function& item, const PlanLimits& limits, const VariantRequest& request, const Facts& facts,
          const CpuTarget& target);

  /// A guess at the instructions that one work-item runs.
  uint64_t item_cost() const { return static_cast<uint64_t>(profile_.cost); }

  /// With `hot` the likeliest to be quickest, otherwise one with a single version of the code.
  Plan choose(bool hot) const;
  /// The nearest plan that the kernel allows.
  Plan allow(Plan plan) const;
  std::vector<Plan> neighbours(const Plan& plan) const;

 private:
  /// Instructions, weighted by how often they are likely to run.
  struct Profile {
    double cost = 0, varying = 0, latency = 0, wide = 0, narrow_memory = 0, memory = 0, stored_bytes = 0;
    double contiguous = 0, scattered = 0, shared_by_rows = 0, transposed = 0, walked = 0, in_loops = 0;
    double looked_up = 0;            // Accesses at addresses that follow no rule, private ones included.
    unsigned size = 0, carried = 0;  // Varying instructions; varying phis of the busiest loop.
    unsigned bulk = 0;               // The size in machine instructions for one register's lanes, roughly.
    bool has_divergent_loop = false, carries_real = false, can_chunk = false;
  };

  Profile survey(llvm::Function& item, unsigned along) const;

  unsigned registers_in_a_row(bool hot) const;
  bool suits_pairs() const;
  Plan fit_to_launch(Plan plan, bool hot) const;
  uint64_t extent(unsigned along) const;
  uint64_t row_extent(const Plan& plan) const;

  PlanLimits limits_;
  const Facts& facts_;
  LaunchHeader sample_;
  unsigned threads_;
  unsigned register_lanes_;
  unsigned spare_registers_;  // For values that loops carry.
  Typical typical_;
  unsigned along_ = Plan::x;
  Profile profile_;
};

/// The dimensions that lanes and rows run along under a plan, and the other one.
std::array<unsigned, 3> dimension_order(unsigned along);

}  // namespace weft::compiler
