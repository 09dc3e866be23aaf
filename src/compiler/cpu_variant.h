// A kernel compiled for the CPU under some facts and a plan.
#pragma once

#include <cstdint>
#include <memory>

#include "compiler/module.h"
#include "compiler/variant.h"

namespace weft::compiler {

/// Runs every work-item of a box. `local` and `scratch` belong to the calling thread.
using CpuEntry = void (*)(const LaunchHeader* record, const Box* box, std::byte* local, std::byte* scratch);

/// Local memory and scratch need this many accessible bytes on both sides: inactive lanes may read there.
inline constexpr uint64_t memory_margin = 4096;

struct CpuVariant : Variant {
  CpuEntry entry = nullptr;
  std::shared_ptr<const void> code;  // Keeps `entry` loaded.
};

/// Compiles a variant, or loads it from the cache. Call it on a compiler thread. Throws weft::Error.
CpuVariant compile_cpu_variant(const Module& module, const KernelInfo& kernel, const VariantRequest& request);

/// The kernel's usual sub-group size; see `get_sub_group_size`.
inline uint32_t cpu_sub_group_size(const KernelInfo& kernel) {
  return kernel.required_sub_group_size != 0 ? kernel.required_sub_group_size : 16;
}

inline constexpr uint64_t cpu_max_work_group_size = 4096;

}  // namespace weft::compiler
