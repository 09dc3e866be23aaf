// The GPU's cost model: the plan to begin with, and the ones to try after it.
#pragma once

#include "compiler/gpu_variant.h"
#include "compiler/transform/gpu/jam.h"

namespace weft::compiler {

/// What a kernel leaves open.
struct GpuLimits {
  bool flat = false;         // Blocks need not be work-groups.
  bool tiles = false;        // A thread may run several work-items.
  uint64_t group_bytes = 0;  // The local memory of one work-group.
};

class GpuPlanner {
 public:
  /// Needs the form that `Lanes` does.
  GpuPlanner(llvm::Function& item, const GpuLimits& limits, const VariantRequest& request, const Facts& facts);

  Plan choose(bool hot) const;
  /// The nearest plan that the kernel allows.
  Plan allow(Plan plan) const;
  std::vector<Plan> neighbours(const Plan& plan) const;

  ThreadTile tile_of(const Plan& plan) const;
  GpuGrid grid_of(const Plan& plan) const;

 private:
  void survey(llvm::Function& item);
  void shape_block(Plan& plan) const;
  /// Whether the plan leaves threads for the whole card, and code of a size that compiles quickly.
  bool is_sensible(const Plan& plan) const;
  Plan shrunk(Plan plan) const;

  GpuLimits limits_;
  const Facts& facts_;
  const LaunchHeader launch_;
  const uint64_t processors_;
  uint64_t size_ = 0;
  uint64_t carried_ = 0;  // The registers that loops carry from one iteration to the next.
  uint64_t accesses_ = 0, widest_access_ = 1;
  bool can_pack_ = true;  // Neighbouring work-groups come to the same barriers, and so can share a block.
  bool loads_in_loops_ = false;
  bool has_loops_ = false, has_volatile_ = false;
  bool has_uneven_loops_ = false;  // Work-items leave a loop at different times.
  bool shares_loads_ = false;      // In a loop, neighbouring work-items load from one address.
};

}  // namespace weft::compiler
