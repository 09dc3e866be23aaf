#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/binary.h"
#include "compiler/dump.h"
#include "compiler/inspect/check_builder.h"
#include "compiler/inspect/source_view.h"
#include "compiler/target/cpu_code.h"
#include "compiler/transform/isolate_kernel.h"
#include "compiler/transform/optimiser.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// SROA takes an access outside a variable for dead code. An offset that it cannot see through makes it keep both.
void keep_stray_private_accesses(Function& kernel) {
  const DataLayout& layout = kernel.getDataLayout();
  for (Instruction& access : instructions(kernel)) {
    const auto* block = dyn_cast<MemIntrinsic>(&access);
    const auto* length = block ? dyn_cast<ConstantInt>(block->getLength()) : nullptr;
    if (!length && !isa<LoadInst, StoreInst>(access)) continue;
    const uint64_t size = length ? length->getZExtValue() : layout.getTypeStoreSize(getLoadStoreType(&access));
    for (Use& pointer : drop_begin(access.operands(), isa<StoreInst>(access) ? 1 : 0)) {
      if (!pointer->getType()->isPointerTy()) continue;
      int64_t offset = 0;
      const auto* variable = dyn_cast<AllocaInst>(GetPointerBaseWithConstantOffset(pointer, offset, layout));
      const auto bytes = variable ? variable->getAllocationSize(layout) : std::nullopt;
      if (!bytes || (offset >= 0 && offset + size <= *bytes)) continue;
      IRBuilder<> builder(&access);
      pointer = builder.CreatePtrAdd(pointer, builder.CreateFreeze(builder.getInt64(0)));
    }
  }
}

/// Gives the kernel a parameter for each word of the header and the limits.
Function* add_parameters(Function& kernel, KernelInfo& info) {
  const size_t words = (sizeof(CheckHeader) + count_if(info.args, has_limits) * sizeof(ArgumentLimits)) / 8;
  SmallVector<Type*> types(kernel.getFunctionType()->params());
  for (size_t i = 0; i < words; ++i, info.block_size += 8) {
    types.push_back(Type::getInt64Ty(kernel.getContext()));
    // Like a queue, each is a word that no variant is specialised on.
    info.args.push_back({.kind = ArgKind::queue, .offset = info.block_size, .size = 8, .may_write = false});
  }
  Function* longer = Function::Create(FunctionType::get(kernel.getReturnType(), types, false), kernel.getLinkage(), "",
                                      kernel.getParent());
  longer->copyAttributesFrom(&kernel);
  longer->takeName(&kernel);
  longer->setSubprogram(kernel.getSubprogram());
  longer->splice(longer->end(), &kernel);
  for (auto [from, to] : zip(kernel.args(), longer->args())) from.replaceAllUsesWith(&to);
  kernel.eraseFromParent();
  return longer;
}

bool reads_atomically(const Instruction* instruction) {
  return !instruction->use_empty() && (instruction->isAtomic() || instruction->isVolatile());
}

/// Whether the instruction, given an atomic read, can make another group's writes visible.
bool acquires(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return isAcquireOrStronger(load->getOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) return isAcquireOrStronger(update->getOrdering());
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return isAcquireOrStronger(swap->getMergedOrdering());
  const StringRef name = builtin_name(instruction);
  return isa<FenceInst>(instruction) || name.ends_with("_fence") ||
         (name == "work_group_barrier" && cast<CallInst>(instruction).arg_size() > 1);
}

bool passes_local_memory(CheckBuilder& builder, CallInst& call) {
  return any_of(call.args(), [&](Value* argument) {
    return argument->getType()->isPointerTy() && any_of(builder.provenance.objects_of(argument), [&](uint32_t number) {
             return builder.result.objects[number].space == WEFT_LOCAL;
           });
  });
}

void instrument(CheckBuilder& builder, ArrayRef<Instruction*> original, bool watch) {
  const bool synchronises = watch && any_of(original, reads_atomically) &&
                            any_of(original, [](const Instruction* each) { return acquires(*each); });
  for (Instruction* instruction : original) {
    if (!synchronises || !reads_atomically(instruction)) continue;
    builder.SetInsertPoint(instruction->getNextNode());
    builder.call_hook(offsetof(CheckHeader, acquire), 0);
  }
  for (Instruction* instruction : original) {
    check_access(builder, *instruction, watch);
    if (builtin_name(*instruction).empty()) continue;
    auto& call = cast<CallInst>(*instruction);
    if (passes_local_memory(builder, call)) builder.result.sees_all_local_writes = false;
    check_image(builder, call);
    check_barrier(builder, call);
  }
}

}  // namespace

CheckedKernel add_checks(const Module& module, const KernelInfo& kernel, bool watch) {
  LLVMContext context;
  const std::unique_ptr<llvm::Module> ir = isolate_kernel(module, kernel, context);
  Module checked{.options = module.options, .kernels = {kernel}, .globals_bytes = module.globals_bytes};
  Function* function = add_parameters(*ir->getFunction(kernel.name), checked.kernels[0]);
  flatten(*function);
  keep_stray_private_accesses(*function);
  const std::unique_ptr<TargetMachine> machine = create_cpu_machine(host_cpu(), true);
  Optimiser(*machine).run(*function, "sroa<preserve-cfg>");

  CheckedKernel result;
  const auto original = to_vector(make_pointer_range(instructions(*function)));
  CheckBuilder builder(*function, module, kernel, result);
  instrument(builder, original, watch);
  StripDebugInfo(*ir);
  keep_only(*function);
  dump(kernel.name + ".checked", *ir);

  raw_string_ostream stream(checked.bitcode);
  WriteBitcodeToFile(*ir, stream);
  checked.options.optimise = true;
  checked.options.debug = false;
  checked.options.plan = "rows=1,unroll=0,chunk=0";  // Checks make code long; these would make it longer.
  result.module = seal(std::move(checked));
  return result;
}

}  // namespace weft::compiler
