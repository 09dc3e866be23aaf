#include "compiler/footprint.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Target/TargetMachine.h>

#include <set>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/analysis/terms.h"
#include "compiler/dump.h"
#include "compiler/sub_group_size.h"
#include "compiler/target/cpu_code.h"
#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/gpu/estimate_maths.h"
#include "compiler/transform/inline_calls.h"
#include "compiler/transform/isolate_kernel.h"
#include "compiler/transform/lay_out_local.h"
#include "compiler/transform/lower_queries.h"
#include "compiler/transform/make_exact.h"
#include "compiler/transform/prove_no_wrap.h"
#include "compiler/transform/scalarise.h"

namespace weft::compiler {

using namespace llvm;

namespace {

bool is_query(const CallInst& call, WeftQuery query) {
  const auto* asked = dyn_cast<ConstantInt>(call.getArgOperand(0));
  return asked && asked->equalsInt(query);
}

bool asks(Function& function, WeftQuery query) {
  return any_of(calls_to(Primitive::query, function), [&](const CallInst* call) { return is_query(*call, query); });
}

/// One footprint serves every local size, so it computes `get_sub_group_size` from the launch's.
void derive_sub_group_width(Function& item, const KernelInfo& kernel, unsigned usual_size) {
  for (CallInst* call : calls_to(Primitive::query, item)) {
    if (!is_query(*call, WEFT_SUB_GROUP_WIDTH)) continue;
    IRBuilder<> builder(call);
    Value* local_size_x = load_from_record(builder, call->getType(), offsetof(LaunchHeader, local));
    Value* width = builder.getInt64(usual_size);
    for (const uint32_t row_width : sub_group_row_widths) {
      width = builder.CreateSelect(builder.CreateICmpEQ(local_size_x, builder.getInt64(row_width)),
                                   builder.getInt64(get_sub_group_size(kernel, usual_size, row_width)), width);
    }
    replace(*call, width);
  }
}

/// Looks at the kernel and its built-ins before they have been made exact for any device.
void find_dependence_on_device(llvm::Module& ir, Footprint& footprint) {
  for (Function& function : ir) {
    const StringRef name = function.getName();
    const bool only_orders = name.contains("fence") || name.contains("barrier");
    footprint.depends_on_fma |= function.getIntrinsicID() == Intrinsic::fmuladd || asks(function, WEFT_HAS_FMA);
    footprint.differs_on_gpu |= !only_orders && asks(function, WEFT_IS_GPU);
    if (asks(function, WEFT_PROGRAM_GLOBALS)) footprint.tie = "it uses program-scope variables";
  }
}

class AccessFinder {
 public:
  AccessFinder(Function& item, const KernelInfo& kernel, Footprint& footprint)
      : kernel_(kernel), footprint_(footprint), terms_(item, footprint.terms) {
    for (Instruction& instruction : instructions(item)) visit(instruction);
    footprint.accesses.assign_range(found_);
  }

 private:
  /// The arguments that the pointer may be into. Memory that ends with the work-group, or never changes, is left out.
  SmallVector<uint32_t> arguments_behind(const Value* pointer, bool is_accessed) {
    SmallVector<uint32_t> arguments;
    if (is_contained({WEFT_LOCAL, WEFT_PRIVATE}, pointer->getType()->getPointerAddressSpace())) return arguments;
    SmallVector<const Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    for (const Value* object : objects) {
      if (const std::optional<size_t> index = argument_behind(object, kernel_)) {
        arguments.push_back(*index);
      } else if (is_accessed && !isa<Argument, AllocaInst, GlobalVariable, ConstantPointerNull, UndefValue>(object)) {
        footprint_.tie = "it follows a pointer that it finds in memory";
      }
    }
    return arguments;
  }

  /// With no `size`, any byte of the object.
  void note(Instruction& at, Value* pointer, Value* size, bool writes) {
    for (const uint32_t argument : arguments_behind(pointer, true)) {
      footprint_.uses_global_atomics |= at.isAtomic() || at.isVolatile();
      BasicBlock& block = *at.getParent();
      found_.insert({argument, writes, size ? terms_.at(block, pointer) : 0, size ? terms_.at(block, size) : 0});
    }
  }

  void visit(Instruction& step) {
    const auto* store = dyn_cast<StoreInst>(&step);
    const Value* exposed = store || isa<PtrToIntInst>(step) ? step.getOperand(0) : nullptr;
    if (exposed && exposed->getType()->isPointerTy() && !arguments_behind(exposed, false).empty()) {
      footprint_.tie = "it uses the address of a buffer as data";
    }

    if (Value* pointer = accessed_pointer(step)) {
      Type* type = isa<LoadInst, StoreInst>(step) ? getLoadStoreType(&step) : step.getOperand(1)->getType();
      Value* size = ConstantInt::get(Type::getInt64Ty(step.getContext()), step.getDataLayout().getTypeStoreSize(type));
      if (!record_offset(&step)) note(step, pointer, size, !isa<LoadInst>(step));
    } else if (auto* block = dyn_cast<MemIntrinsic>(&step)) {
      note(step, block->getRawDest(), block->getLength(), true);
      if (auto* copy = dyn_cast<MemTransferInst>(block)) note(step, copy->getRawSource(), copy->getLength(), false);
    } else if (auto* call = dyn_cast<CallInst>(&step); call && call->mayReadOrWriteMemory()) {
      for (Value* argument : call->args()) {
        if (argument->getType()->isPtrOrPtrVectorTy()) note(step, argument, nullptr, !call->onlyReadsMemory());
      }
    }
  }

  const KernelInfo& kernel_;
  Footprint& footprint_;
  TermWriter terms_;
  std::set<Footprint::Access> found_;
};

}  // namespace

Footprint analyse_footprint(const Module& module, const KernelInfo& kernel, unsigned sub_group_size) {
  if (kernel.uses_printf) return {.tie = "it calls printf"};
  LLVMContext context;
  const std::unique_ptr<llvm::Module> ir = isolate_kernel(module, kernel, context);
  Footprint footprint{.differs_on_gpu =
                          module.options.flush_denormals || has_estimates(*ir, module.options.relaxed_math)};
  find_dependence_on_device(*ir, footprint);
  if (!footprint.tie.empty()) return footprint;

  const std::unique_ptr<TargetMachine> machine = create_cpu_machine(host_cpu(), true);
  Optimiser optimiser(*machine);
  StripDebugInfo(*ir);
  ir->setTargetTriple(machine->getTargetTriple());
  ir->setDataLayout(machine->createDataLayout());
  for (Function& function : *ir) function.removeFnAttr(Attribute::OptimizeNone);
  make_exact(*ir, true);
  const Facts none(kernel.block_size);
  Function& item = *wrap_kernel(*ir, kernel, Type::getInt64Ty(context));
  inline_calls(item, none, true, false, true, optimiser);
  optimiser.run(item, "sroa,infer-spaces,early-cse");
  footprint.sees_groups = kernel.uses_barriers || kernel.uses_sub_groups || kernel.required_local_size[0] != 0 ||
                          uses_local_memory(item) || asks_about_groups(item);
  derive_sub_group_width(item, kernel, sub_group_size);
  lower_queries(item, none, true, sub_group_size);
  scalarise(item, optimiser);
  fold_facts(item, none);
  // No instcombine or simplifycfg: a test narrows only the very value that it names, which those would rewrite.
  optimiser.run(item, "sroa,early-cse<memssa>,instsimplify,adce,lower-switch,loop-simplify");
  prove_no_wrap(item, kernel, none);
  dump(kernel.name + ".footprint", *ir);
  const AccessFinder finder(item, kernel, footprint);
  return footprint;
}

std::vector<Footprint::Touch> Footprint::touched(std::span<const uint64_t> record, const Box& box) const {
  const std::vector<Bounds> bounds = bound_terms(terms, record, box);
  const auto in_object = [](__int128 byte) { return static_cast<uint64_t>(std::clamp<__int128>(byte, 0, INT64_MAX)); };
  std::vector<Touch> touches;
  for (const Access& access : accesses) {
    const Bounds offset = bounds[access.offset].read_as(64, true);
    const Bounds size = bounds[access.size].read_as(terms[access.size].bits, false);
    if (offset.empty() || size.empty()) continue;
    touches.push_back({access.argument, access.writes, in_object(offset.least), in_object(offset.most + size.most)});
  }
  return touches;
}

}  // namespace weft::compiler
