#include "compiler/offline.h"

#include <CL/cl.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/frontend/opencl_c.h"
#include "compiler/ir.h"
#include "compiler/target/cpu_code.h"
#include "compiler/target/ptx_code.h"
#include "compiler/transform/cpu_pipeline.h"
#include "compiler/transform/gpu_pipeline.h"
#include "compiler/transform/optimiser.h"
#include "compiler/transform/tile_loops.h"
#include "support/error.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// Makes an error fail the compiler thread's job. LLVM's own handler prints it and exits.
void fail_on_errors(LLVMContext& context) {
  context.setDiagnosticHandlerCallBack([](const DiagnosticInfo* diagnostic, void*) {
    if (diagnostic->getSeverity() == DS_Error) report_fatal_error(Twine(text_of(*diagnostic)));
  });
}

/// `lower` gives a kernel's module, whose entry has the name `entry`.
std::string assembly_of(std::span<const KernelToEmit> kernels, const char* entry, const TargetMachine& machine,
                        function_ref<std::unique_ptr<llvm::Module>(const KernelToEmit&, LLVMContext&)> lower,
                        function_ref<std::string(llvm::Module&)> emit) {
  LLVMContext context;
  fail_on_errors(context);
  llvm::Module all("program", context);
  all.setTargetTriple(machine.getTargetTriple());
  all.setDataLayout(machine.createDataLayout());
  for (const KernelToEmit& each : kernels) {
    std::unique_ptr<llvm::Module> part = lower(each, context);
    part->getFunction(entry)->setName(each.kernel->name);
    require(!Linker::linkModules(all, std::move(part)), CL_BUILD_PROGRAM_FAILURE, "the kernels' code cannot be joined");
  }
  return emit(all);
}

}  // namespace

std::string portable_ir_text(const Module& module) {
  LLVMContext context;
  std::string text;
  raw_string_ostream(text) << *cantFail(parseBitcodeFile(MemoryBufferRef(module.bitcode, "program"), context));
  return text;
}

std::string cpu_assembly(const Module& module, std::span<const KernelToEmit> kernels, const std::string& processor) {
  const CpuTarget target = processor.empty() ? host_cpu() : named_cpu(processor);
  const std::unique_ptr<TargetMachine> machine = create_cpu_machine(target, module.options.optimise);
  const auto lower = [&](const KernelToEmit& each, LLVMContext& context) {
    CpuVariant variant;
    return run_cpu_pipeline(module, *each.kernel, each.request, target, *machine, context, variant);
  };
  return assembly_of(kernels, entry_name, *machine, lower,
                     [&](llvm::Module& all) { return emit_object(all, *machine, true); });
}

std::string gpu_assembly(const Module& module, std::span<const KernelToEmit> kernels, const std::string& architecture) {
  StringRef name = architecture;
  uint32_t capability = 0;
  require(name.consume_front("sm_") && !name.getAsInteger(10, capability), CL_INVALID_VALUE, "'", architecture.c_str(),
          "' is not an architecture such as sm_90");
  const GpuTarget target = gpu_target(capability, UINT32_MAX);
  require(target.capability == capability, CL_INVALID_VALUE, "there is no code for ", architecture.c_str(),
          " itself; PTX for sm_", target.capability, " runs on later cards too");
  const std::unique_ptr<TargetMachine> machine = create_gpu_machine(target);
  const auto lower = [&](const KernelToEmit& each, LLVMContext& context) {
    GpuVariant variant;
    return run_gpu_pipeline(module, *each.kernel, each.request, *machine, context, variant);
  };
  return assembly_of(kernels, gpu_entry_name, *machine, lower,
                     [&](llvm::Module& all) { return emit_ptx(all, *machine, target); });
}

std::string spirv_of(const Source& source, std::string_view options, const Language& language) {
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  writes_spirv = true;
  const scope_exit restore([] { writes_spirv = false; });

  BuildOptions parsed = parse_options(options, Step::build);
  parsed.code.debug = parsed.describe = false;
  LLVMContext context;
  fail_on_errors(context);
  BuildLog log;
  OutsideInputs inputs;
  const auto ir = translate_source(source, parsed, language, ModuleKind::executable, context, log, inputs);
  require(ir != nullptr, CL_BUILD_PROGRAM_FAILURE, log.text.c_str());
  std::string problem;
  const Triple& triple = ir->getTargetTriple();
  const std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(triple, problem)->createTargetMachine(triple, "", "", {}, {}));
  Optimiser optimiser(*machine);
  for (Function& function : *ir) {
    if (!function.isDeclaration()) optimiser.run(function, "mem2reg");
  }
  std::string bytes = emit_object(*ir, *machine);
  inspect_spirv(bytes);
  return bytes;
}

}  // namespace weft::compiler
