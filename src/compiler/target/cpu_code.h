// From IR to object code for a CPU.
#pragma once

#include <memory>
#include <string>

#include "compiler/target/cpu_target.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace weft::compiler {

/// `optimise` is for the code generator alone.
std::unique_ptr<llvm::TargetMachine> create_cpu_machine(const CpuTarget& target, bool optimise);

/// The same for `host_cpu()`. Making one is a tenth of a small kernel's compile, so each thread keeps its own.
llvm::TargetMachine& host_machine(bool optimise = true);

std::string emit_object(llvm::Module& module, llvm::TargetMachine& machine, bool as_assembly = false);

}  // namespace weft::compiler
