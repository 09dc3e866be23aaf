#include "compiler/frontend/executable.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "abi/query.h"
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/check_support.h"
#include "compiler/frontend/kernel_info.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/lower_intrinsics.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/program_globals.h"
#include "compiler/library.h"
#include "compiler/zero_initialise.h"

namespace weft::compiler {
namespace {

using namespace llvm;

/// Clang writes a kernel as a stub that calls its body, so that other kernels can call the body too. Where none
/// does, the body goes back into the kernel.
void fold_kernel_stub(Function& kernel) {
  Function* body = kernel.getParent()->getFunction(("__clang_ocl_kern_imp_" + kernel.getName()).str());
  if (body == nullptr || body->isDeclaration() || !body->hasOneUse() ||
      body->getFunctionType() != kernel.getFunctionType()) {
    return;
  }
  for (BasicBlock& block : kernel) block.dropAllReferences();
  kernel.erase(kernel.begin(), kernel.end());
  kernel.splice(kernel.end(), body);
  for (auto [from, to] : zip(body->args(), kernel.args())) from.replaceAllUsesWith(&to);
  kernel.setSubprogram(body->getSubprogram());
  body->eraseFromParent();
}

void remove_unreachable(llvm::Module& module) {
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
  SetVector<GlobalObject*> reached;
  for (GlobalObject& object : module.global_objects()) {
    const auto* function = dyn_cast<Function>(&object);
    if (function != nullptr ? is_kernel(*function) : object.getName() == "llvm.global_ctors") {
      reached.insert(&object);
      if (function != nullptr) object.setLinkage(GlobalValue::ExternalLinkage);
    } else if (!object.isDeclaration() && !object.hasLocalLinkage()) {
      object.setLinkage(GlobalValue::InternalLinkage);
    }
    object.setComdat(nullptr);
    object.setSection("");
  }
  for (size_t next = 0; next < reached.size(); ++next) reached.insert_range(referenced_by(*reached[next]));

  SmallVector<GlobalObject*> unreached;
  for (GlobalObject& object : module.global_objects()) {
    if (reached.contains(&object)) continue;
    unreached.push_back(&object);
    if (auto* function = dyn_cast<Function>(&object)) function->dropAllReferences();
    if (auto* variable = dyn_cast<GlobalVariable>(&object)) variable->setInitializer(nullptr);
  }
  for (GlobalObject* object : unreached) {
    object->removeDeadConstantUsers();
    object->eraseFromParent();
  }
}

void log_undefined(const GlobalValue& value, BuildLog& log) {
  const auto user = find_if(value.users(), IsaPred<Instruction>);
  const auto* use = user != value.user_end() ? cast<Instruction>(*user) : nullptr;
  const bool is_function = isa<Function>(value);
  log.add_error_at(use != nullptr ? format_location(*use) : "", is_function ? "the function " : "the variable ",
                   name_for_log(value), is_function ? " is called" : " is used",
                   use != nullptr ? " in " + name_for_log(*use->getFunction()) : "", " but never defined");
}

void check_definitions(const llvm::Module& module, BuildLog& log) {
  for (const Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic() && !is_builtin(function.getName())) {
      log_undefined(function, log);
    }
  }
  for (const GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration()) {
      log_undefined(variable, log);
    } else if (variable.getAddressSpace() == WEFT_CONSTANT &&
               module.getDataLayout().getTypeAllocSize(variable.getValueType()) > limits::variable_bytes) {
      log.error(name_for_log(variable), " takes more than the limit of ", limits::variable_bytes, " bytes");
    }
  }
  if (!module.getModuleInlineAsm().empty()) log.error("inline assembly is not supported");
}

/// Checks that every call can be inlined: it names its function, with the right types, and is not recursive.
class CallChecker {
 public:
  explicit CallChecker(BuildLog& log) : log_(log) {}

  /// Returns how many instructions the function has once its calls are inlined.
  uint64_t check(Function& function) {
    if (const auto [known, is_new] = sizes_.try_emplace(&function, unfinished); !is_new) return known->second;
    uint64_t size = 0;
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallBase>(&instruction);
      size = std::min(size + 1 + (call != nullptr ? check(*call) : 0), limits::inlined_instructions + 1);
    }
    return sizes_[&function] = size;
  }

 private:
  static constexpr uint64_t unfinished = UINT64_MAX;

  uint64_t check(CallBase& call) {
    const Function& caller = *call.getFunction();
    auto* callee = dyn_cast<Function>(call.getCalledOperand());
    if (call.isInlineAsm()) return 0;  // `check_instructions` reports it.
    if (callee == nullptr) {
      log_.add_error_at(format_location(call), name_for_log(caller),
                        " calls through a pointer, which OpenCL does not allow");
    } else if (callee->getFunctionType() != call.getFunctionType()) {
      log_.add_error_at(format_location(call), name_for_log(caller), " calls ", name_for_log(*callee),
                        " with other types than its definition has");
    } else if (sizes_.lookup(callee) == unfinished) {
      log_.add_error_at(format_location(call), "the call of ", name_for_log(*callee), " in ", name_for_log(caller),
                        " is recursive, which OpenCL does not allow");
    } else {
      call.setCallingConv(callee->getCallingConv());  // One SPIR-V module may import another's kernel.
      return check(*callee);
    }
    return 0;
  }

  BuildLog& log_;
  DenseMap<const Function*, uint64_t> sizes_;
};

/// Turns scalar variables into SSA values. That changes no arithmetic, and halves what every variant has to load.
void promote_variables(Function& function) {
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : function.front()) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable != nullptr && isAllocaPromotable(variable)) variables.push_back(variable);
  }
  if (variables.empty()) return;
  for (AllocaInst* variable : variables) zero_initialise(*variable);
  DominatorTree dominators(function);
  PromoteMemToReg(variables, dominators);
}

void lower_and_check_operations(llvm::Module& module, BuildLog& log) {
  lower_intrinsics(module);
  lower_c_maths_calls(module);
  check_definitions(module, log);
  check_instructions(module, log);
}

}  // namespace

void check_object(llvm::Module& module, const Language& language, BuildLog& log) {
  lower_intrinsics(module);
  check_instructions(module, log);
  for (const Function& kernel : make_filter_range(module, is_kernel)) {
    check_device_support(
        {.name = kernel.getName().str(), .required_sub_group_size = get_required_sub_group_size(kernel)}, language,
        format_location(kernel), log);
  }
}

void upgrade_executable(llvm::Module& module, BuildLog& log) { lower_and_check_operations(module, log); }

void make_executable(llvm::Module& module, Module& result, const Language& language, BuildLog& log) {
  for (Function* kernel : to_vector(make_pointer_range(make_filter_range(module, is_kernel))))
    fold_kernel_stub(*kernel);
  lower_blocks(module);
  remove_unreachable(module);
  lower_and_check_operations(module, log);
  CallChecker calls(log);
  for (Function& function : module) {
    if (calls.check(function) > limits::inlined_instructions && is_kernel(function)) {
      log.add_error_at(format_location(function), "with its calls inlined, the kernel ", name_for_log(function),
                       " passes the limit of ", limits::inlined_instructions, " instructions");
    }
  }
  if (log.failed) return;

  for (Function& function : module) {
    if (!function.isDeclaration() && !result.options.supports_stepping()) promote_variables(function);
  }
  result.globals_bytes = gather_program_globals(module, log);
  result.kernels = describe_kernels(module, log);
  for (const KernelInfo& kernel : result.kernels) {
    check_device_support(kernel, language, format_location(*module.getFunction(kernel.name)), log);
  }
}

}  // namespace weft::compiler
