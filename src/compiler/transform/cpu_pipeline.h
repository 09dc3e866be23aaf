#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "compiler/cpu_variant.h"
#include "compiler/target/cpu_target.h"

namespace llvm {
class TargetMachine;
}

namespace weft::compiler {

/// Takes a kernel from portable IR to IR for the processor, whose function `entry_name` is a `CpuEntry`.
/// Fills in all of `variant` but its code. Gives up, with null, where `deserves_eager_facts` turns out to hold.
std::unique_ptr<llvm::Module> run_cpu_pipeline(const Module& module, const KernelInfo& kernel,
                                               const VariantRequest& request, const CpuTarget& target,
                                               llvm::TargetMachine& machine, llvm::LLVMContext& context,
                                               CpuVariant& variant);

/// Whether the request's launch would keep the variant running for longer than a hot one takes to compile.
bool deserves_eager_facts(const VariantRequest& request, const Variant& variant);

struct Tile;
using PlanInspector = llvm::function_ref<void(llvm::Function& item, const Tile& tile)>;

/// Goes only as far as choosing the plan, and shows the item function with its source lines.
void inspect_cpu_plan(const Module& module, const KernelInfo& kernel, const VariantRequest& request,
                      const CpuTarget& target, llvm::TargetMachine& machine, llvm::LLVMContext& context,
                      CpuVariant& variant, PlanInspector inspect);

}  // namespace weft::compiler
