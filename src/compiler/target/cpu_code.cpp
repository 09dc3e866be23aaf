#include "compiler/target/cpu_code.h"

#include <CL/cl.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "compiler/target/zero_signs.h"
#include "support/error.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// LLVM moves a comparison of two truncations that lose no bits to their sources, and for vectors gets its type wrong.
void forget_lossless_vector_truncations(llvm::Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      if (isa<TruncInst>(instruction) && instruction.getType()->isVectorTy()) instruction.dropPoisonGeneratingFlags();
    }
  }
}

}  // namespace

std::unique_ptr<TargetMachine> create_cpu_machine(const CpuTarget& target, bool optimise) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    // Scheduling is quadratic in a block's accesses, and would undo the interleaving of a tile's registers.
    const std::array arguments{"weft", "-disable-post-ra", "-enable-misched=false"};
    cl::ParseCommandLineOptions(arguments.size(), arguments.data(), "", &nulls());
  });
  const Triple triple(target.triple);
  std::string problem;
  const Target* backend = TargetRegistry::lookupTarget(triple, problem);
  require(backend != nullptr, CL_OUT_OF_RESOURCES, problem);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(
      backend->createTargetMachine(triple, target.name, target.features, options, Reloc::PIC_, CodeModel::Small,
                                   optimise ? CodeGenOptLevel::Default : CodeGenOptLevel::None));
}

TargetMachine& host_machine(bool optimise) {
  thread_local const std::unique_ptr<TargetMachine> machine = create_cpu_machine(host_cpu(), true);
  // Generating code without optimisation leaves these set.
  machine->setFastISel(false);
  machine->setGlobalISel(false);
  machine->setOptLevel(optimise ? CodeGenOptLevel::Default : CodeGenOptLevel::None);
  return *machine;
}

std::string emit_object(llvm::Module& module, TargetMachine& machine, bool as_assembly) {
  forget_lossless_vector_truncations(module);
  preserve_zero_signs(module);
  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr,
                              as_assembly ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  passes.run(module);
  return std::string(object);
}

}  // namespace weft::compiler
