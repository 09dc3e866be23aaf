#include "compiler/gpu_variant.h"

#include <CL/cl.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Target/TargetMachine.h>

#include <ranges>

#include "compiler/dump.h"
#include "compiler/ir.h"
#include "compiler/target/ptx_code.h"
#include "compiler/transform/gpu_pipeline.h"
#include "support/error.h"
#include "support/settings.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// An architecture, the PTX version to write for it, and the first version of CUDA that reads that.
/// PTX 8.1 lifts the limit of 4 KiB on a kernel's parameters.
struct Architecture {
  GpuTarget target;
  uint32_t cuda_version;
};

constexpr Architecture architectures[] = {
    {{70, 81}, 12010}, {{75, 81}, 12010}, {{80, 81}, 12010},  {{86, 81}, 12010},
    {{89, 81}, 12010}, {{90, 81}, 12010}, {{100, 86}, 12080}, {{120, 87}, 12080},
};

/// LLVM's own handler would print, and exit on an error.
void fail_on_error_diagnostic(const DiagnosticInfo* diagnostic, void* /*context*/) {
  if (diagnostic->getSeverity() == DS_Error) report_fatal_error(Twine(text_of(*diagnostic)));
}

}  // namespace

GpuTarget gpu_target(uint32_t capability, uint32_t cuda_version) {
  for (const Architecture& each : std::views::reverse(architectures)) {
    if (each.target.capability <= capability && each.cuda_version <= cuda_version) return each.target;
  }
  fail(CL_DEVICE_NOT_AVAILABLE, "a GPU needs compute capability 7.0 and a driver for CUDA 12.1, or later ones");
}

GpuVariant compile_gpu_variant(const Module& module, const KernelInfo& kernel, const VariantRequest& request,
                               const GpuTarget& target) {
  LLVMContext context;
  context.setDiscardValueNames(setting(Setting::dump).empty());
  context.setDiagnosticHandlerCallBack(fail_on_error_diagnostic);
  const std::unique_ptr<TargetMachine> machine = create_gpu_machine(target);
  GpuVariant variant;
  const std::unique_ptr<llvm::Module> ir = run_gpu_pipeline(module, kernel, request, *machine, context, variant);
  const std::string name = concat(kernel.name, '.', variant.plan.to_text());
  dump(name, *ir);
  variant.ptx = emit_ptx(*ir, *machine, target);
  dump(name + ".ptx", variant.ptx);
  return variant;
}

}  // namespace weft::compiler
