// What `weft compile` writes, other than program binaries. Call these on a compiler thread. They throw weft::Error.
#pragma once

#include <span>
#include <string>

#include "compiler/build.h"
#include "compiler/variant.h"

namespace weft::compiler {

struct KernelToEmit {
  const KernelInfo* kernel;
  VariantRequest request;
};

std::string portable_ir_text(const Module& module);

/// One function for each kernel, with its name. `processor` is as Clang names it, or empty for this one.
std::string cpu_assembly(const Module& module, std::span<const KernelToEmit> kernels, const std::string& processor);

/// One entry for each kernel, with its name. `architecture` is "sm_90" or the like.
std::string gpu_assembly(const Module& module, std::span<const KernelToEmit> kernels, const std::string& architecture);

/// By LLVM's SPIR-V back end, from a source that is known to build.
std::string spirv_of(const Source& source, std::string_view options, const Language& language);

}  // namespace weft::compiler
