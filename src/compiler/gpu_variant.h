// A kernel compiled for an NVIDIA GPU under some facts and a plan.
#pragma once

#include <cstdint>
#include <string>

#include "compiler/module.h"
#include "compiler/variant.h"

namespace weft::compiler {

inline constexpr uint32_t gpu_sub_group_size = 32;
/// A smaller sub-group is a segment of a warp.
inline constexpr std::array<uint32_t, 4> gpu_sub_group_sizes{4, 8, 16, gpu_sub_group_size};

/// The kernel's usual sub-group size; see `get_sub_group_size`.
inline uint32_t get_gpu_sub_group_size(const KernelInfo& kernel) {
  return kernel.required_sub_group_size != 0 ? kernel.required_sub_group_size : gpu_sub_group_size;
}

inline constexpr uint64_t gpu_max_work_group_size = 1024;
/// In each dimension of one grid.
inline constexpr Size3 gpu_most_blocks{0x7fffffff, 0xffff, 0xffff};

/// A card's compute capability and the PTX version to write, each as ten times the major number plus the minor.
struct GpuTarget {
  uint32_t capability = 90;
  uint32_t ptx_version = 81;
};

/// The newest target that both the card and a driver for this version of CUDA (13000 for 13.0) can run.
/// Throws weft::Error for a card or a driver that is too old.
GpuTarget gpu_target(uint32_t capability, uint32_t cuda_version);

/// How a launch becomes a grid of blocks. The PTX's one parameter is the launch's record.
struct GpuGrid {
  uint32_t threads = 0;  // In a block, which has one dimension. 0: as many as the work-group has work-items.
  uint32_t flat = 0;     // 1 if `span` counts work-items, 0 if it counts work-groups.
  Size3 span{1, 1, 1};   // What one block covers.

  uint64_t blocks(const LaunchHeader& launch, unsigned d) const {
    return ((flat != 0 ? launch.global[d] : launch.groups[d]) + span[d] - 1) / span[d];
  }
};

struct GpuVariant : Variant {
  GpuGrid grid;
  std::string ptx;

  /// The dynamic shared memory that a block needs.
  uint64_t shared_bytes(const LaunchHeader& launch) const {
    return (layout.local_bytes + launch.dynamic_local_bytes) * (grid.flat != 0 ? 0 : grid.span[0]);
  }
};

template <class Archive>
void transfer(Archive& archive, GpuVariant& variant) {
  archive(static_cast<Variant&>(variant), variant.grid.threads, variant.grid.flat, variant.grid.span, variant.ptx);
}

/// The name of the PTX's one entry.
inline constexpr const char* gpu_entry_name = "weft_kernel";

/// Compiles a variant to PTX. Call it on a compiler thread. Throws weft::Error.
GpuVariant compile_gpu_variant(const Module& module, const KernelInfo& kernel, const VariantRequest& request,
                               const GpuTarget& target);

}  // namespace weft::compiler
