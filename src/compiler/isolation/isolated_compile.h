// Compiles that the application did not ask for. They run in a separate process, under limits, and a failure is
// recorded under `key` so that the compile is not repeated. The functions use no LLVM in the calling process.
#pragma once

#include <string>

#include "compiler/footprint.h"
#include "compiler/gpu_variant.h"
#include "compiler/isolation/limits.h"

namespace weft::compiler {

/// As `generate_cpu_variant`, under `request.isolation`. Throws weft::Error.
std::string generate_cpu_variant_isolated(const Digest& key, const Module& module, const KernelInfo& kernel,
                                          const VariantRequest& request);

/// As `compile_gpu_variant`, under `request.isolation`. Throws weft::Error.
GpuVariant compile_gpu_variant_isolated(const Digest& key, const Module& module, const KernelInfo& kernel,
                                        const VariantRequest& request, const GpuTarget& target);

/// As `analyse_footprint`, through the cache. If the analysis fails, the result's `tie` says why.
Footprint analyse_footprint_isolated(const Module& module, const KernelInfo& kernel, unsigned sub_group_size,
                                     const IsolationLimits& limits);

}  // namespace weft::compiler
