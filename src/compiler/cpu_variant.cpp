#include "compiler/cpu_variant.h"

#include <CL/cl.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Target/TargetMachine.h>

#include <chrono>

#include "compiler/archive.h"
#include "compiler/cache.h"
#include "compiler/dump.h"
#include "compiler/ir.h"
#include "compiler/isolation/isolated_compile.h"
#include "compiler/isolation/tasks.h"
#include "compiler/target/cpu_code.h"
#include "compiler/target/load_object.h"
#include "compiler/transform/cpu_pipeline.h"
#include "compiler/transform/tile_loops.h"
#include "support/error.h"
#include "support/journal.h"
#include "support/log.h"

namespace weft::compiler {

namespace {

/// Notes the sizes of stack frames. LLVM's own handler would print, and exit on an error.
void on_diagnostic(const llvm::DiagnosticInfo* diagnostic, void* layout) {
  if (const auto* frame = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(diagnostic)) {
    static_cast<VariantLayout*>(layout)->stack_bytes += frame->getStackSize();
  }
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::report_fatal_error(llvm::Twine(text_of(*diagnostic)));
}

/// A first variant serves a later process too, whatever that one's sizes and arguments are.
Digest key_of(const Module& module, const KernelInfo& kernel, VariantRequest request) {
  request.eager_facts.reset();
  if (!request.hot) std::ranges::fill(request.sample, 0);
  return digest_of(
      {"cpu variant", as_text(module.digest), kernel.name, host_cpu().name, host_cpu().features, request.key()});
}

/// The object code; empty where the request's eager facts should be used instead.
std::string generate(const Module& module, const KernelInfo& kernel, const VariantRequest& request,
                     CpuVariant& variant) {
  const auto start = std::chrono::steady_clock::now();
  llvm::LLVMContext context;
  context.setDiscardValueNames(setting(Setting::dump).empty());
  context.setDiagnosticHandlerCallBack(on_diagnostic, &variant.layout);
  llvm::TargetMachine& machine = host_machine(module.options.optimise);
  const std::unique_ptr<llvm::Module> ir =
      run_cpu_pipeline(module, kernel, request, host_cpu(), machine, context, variant);
  if (!ir) return {};
  const std::string name = concat(kernel.name, '.', variant.plan.to_text());
  dump(name, *ir);
  for (llvm::Function& function : *ir) function.addFnAttr("warn-stack-size", "0");
  std::string object = emit_object(*ir, machine);
  dump(name + ".o", object);
  variant.layout.compile_micros = (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
  return object;
}

}  // namespace

std::string generate_cpu_variant(const Module& module, const KernelInfo& kernel, const VariantRequest& request) {
  CpuVariant variant;
  const std::string object = generate(module, kernel, request, variant);
  ArchiveWriter entry;
  entry(variant, object);
  return std::move(entry.bytes());
}

CpuVariant compile_cpu_variant(const Module& module, const KernelInfo& kernel, const VariantRequest& request) {
  const TimedSpan span("compile", kernel.name, "cpu");
  const Digest key = key_of(module, kernel, request);
  // Compiling for the debugger also saves the source that it lists.
  std::optional<std::string> entry = module.options.supports_stepping() ? std::nullopt : cache_load(key);
  const bool is_cached = entry.has_value();
  if (!is_cached) {
    entry = request.isolation ? generate_cpu_variant_isolated(key, module, kernel, request)
                              : generate_cpu_variant(module, kernel, request);
  }
  CpuVariant variant;
  std::string object;
  ArchiveReader reader(*entry);
  reader(variant, object);
  require(reader.complete(), CL_OUT_OF_RESOURCES, "the serialised variant is malformed");
  variant.prefers_eager_facts = deserves_eager_facts(request, variant);
  if (is_cached) {
    log("loaded ", kernel.name, " for the CPU (", variant.plan.to_text(), ") from the cache");
  } else if (!object.empty()) {
    log("compiled ", kernel.name, " for the CPU", variant.hot ? ", hot" : "", " (", variant.plan.to_text(), ") in ",
        variant.layout.compile_micros / 1000, " ms");
    cache_store(key, *entry);
  }
  if (variant.prefers_eager_facts) return variant;
  variant.code = load_object(object, entry_name, kernel.name);
  variant.entry = reinterpret_cast<CpuEntry>(const_cast<void*>(variant.code.get()));
  return variant;
}

}  // namespace weft::compiler
