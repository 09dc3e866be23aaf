#include "tools/entry.h"

#include "compiler/cache.h"
#include "compiler/offline.h"
#include "compiler/target/cpu_target.h"
#include "compiler/threads.h"
#include "runtime/capabilities.h"
#include "runtime/observer.h"
#include "support/error.h"
#include "tools/sample_launch.h"

namespace weft::tools {
namespace {

using compiler::KernelInfo;

bool is_spirv(const Request& request) { return request.source.starts_with("\x03\x02\x23\x07"); }

compiler::Language language_for(const Request& request) {
  const bool is_gpu = request.emit == "ptx";
  return language_of({.fast_fma = is_gpu || compiler::host_cpu().has_fma, .pipes_and_enqueue = !is_gpu});
}

std::shared_ptr<const compiler::Module> build(const Request& request, Reply& reply) {
  const std::string options = request.options + (request.job == Request::explain ? " -weft-describe" : "");
  const auto from = [&](const auto& text) {
    return compile(text, options, language_for(request), compiler::ModuleKind::executable);
  };
  compiler::BuildResult result =
      is_spirv(request) ? from(compiler::SpirV{request.source}) : from(compiler::Source{request.source});
  reply.log = std::move(result.log);
  require(result.module != nullptr, CL_BUILD_PROGRAM_FAILURE, "the build failed");
  return result.module;
}

std::vector<const KernelInfo*> chosen_kernels(const compiler::Module& module, const Request& request) {
  std::vector<const KernelInfo*> chosen;
  std::string names;
  for (const KernelInfo& kernel : module.kernels) {
    if (kernel.hidden) continue;
    names += (names.empty() ? "" : ", ") + kernel.name;
    if (request.kernel.empty() || request.kernel == kernel.name) chosen.push_back(&kernel);
  }
  require(!names.empty(), CL_INVALID_KERNEL_NAME, "it has no kernel");
  require(!chosen.empty(), CL_INVALID_KERNEL_NAME, "it has no kernel ", request.kernel.c_str(), ", only ",
          names.c_str());
  for (const auto& [name, value] : request.arguments) {
    const auto has_it = [&](const KernelInfo* kernel) {
      return std::ranges::contains(kernel->args, name, &compiler::ArgInfo::name);
    };
    require(std::ranges::any_of(chosen, has_it), CL_INVALID_ARG_INDEX, "no kernel has an argument ", name.c_str());
  }
  return chosen;
}

std::string emit(const compiler::Module& module, const Request& request) {
  const bool is_assembly = request.emit == "asm" || request.emit == "ptx";
  require(is_assembly || request.architecture.empty(), CL_INVALID_VALUE, "only asm and ptx have an architecture; ",
          request.emit.c_str(), " suits every device");
  if (request.emit == "binary") return write_binary(module);
  if (request.emit == "llvm") return portable_ir_text(module);
  if (request.emit == "spirv") {
    return is_spirv(request) ? request.source
                             : spirv_of(compiler::Source{request.source}, request.options, language_for(request));
  }
  std::vector<compiler::KernelToEmit> kernels;
  for (const KernelInfo* kernel : chosen_kernels(module, request)) {
    kernels.push_back({kernel, sample_request(*kernel, sample_range(module, *kernel, request), request)});
  }
  if (request.emit == "asm") return cpu_assembly(module, kernels, request.architecture);
  return gpu_assembly(module, kernels, request.architecture.empty() ? "sm_90" : request.architecture);
}

void explain(const compiler::Module& module, const Request& request, Reply& reply) {
  require(!is_spirv(request), CL_INVALID_VALUE, "SPIR-V has no source lines to explain");
  for (const KernelInfo* kernel : chosen_kernels(module, request)) {
    const compiler::NDRange range = sample_range(module, *kernel, request);
    compiler::KernelReport report{.name = kernel->name, .launch = range_text(range)};
    explain_plan(module, *kernel, sample_request(*kernel, range, request), report);
    report.loops = explain_loops(module, *kernel, request.model);
    reply.kernels.push_back(std::move(report));
  }
}

}  // namespace

void answer(const Request& request, Reply& reply) noexcept try {
  if (request.job == Request::clear_cache) compiler::cache_clear();
  if (request.job == Request::clear_cache || request.job == Request::show_cache) {
    reply.cache = compiler::cache_usage();
    return;
  }
  const std::shared_ptr<const compiler::Module> module = build(request, reply);
  compiler::run_on_compiler_thread([&] {
    if (request.job == Request::explain) return explain(*module, request, reply);
    reply.output = emit(*module, request);
  });
} catch (const std::exception& error) {
  reply.error = error.what();
}

}  // namespace weft::tools
