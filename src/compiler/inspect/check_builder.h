// What the three kinds of check share: the extra parameters, the sites, and calls to the hooks.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/checked_kernel.h"
#include "compiler/inspect/provenance.h"

namespace weft::compiler {

class CheckBuilder : public llvm::IRBuilder<> {
 public:
  /// After the kernel's own parameters, `function` has one i64 for each word of the header and the limits.
  CheckBuilder(llvm::Function& function, const Module& module, const KernelInfo& kernel, CheckedKernel& result);

  llvm::Value* header_word(size_t offset) const { return function.getArg(kernel.args.size() + offset / 8); }
  /// A word of the limits of an object that is a pointer argument.
  llvm::Value* limit_word(uint32_t object, size_t offset) const;

  uint32_t add_site(CheckSite site, const llvm::Instruction& instruction);

  /// `hook` is its offset in the header. Null operands stand for 0.
  llvm::Value* call_hook(size_t hook, uint32_t site, llvm::Value* object = nullptr, llvm::Value* offset = nullptr,
                         llvm::Value* detail = nullptr);
  /// Reports a fault where `condition` holds, and goes on.
  void fault_if(llvm::Value* condition, uint32_t site, llvm::Value* object = nullptr, llvm::Value* offset = nullptr,
                llvm::Value* detail = nullptr);

  llvm::Function& function;
  const KernelInfo& kernel;
  CheckedKernel& result;
  Provenance provenance;
  llvm::Value *group, *place_in_group, *group_size;  // Linear, as i64.
  llvm::AllocaInst *epochs, *barrier_count;

 private:
  llvm::Value* query(WeftQuery what, unsigned dimension);
  llvm::Value* linear(WeftQuery id, WeftQuery size);
};

/// Guards a load, a store, an atomic or a block operation. Does nothing to other instructions.
void check_access(CheckBuilder& builder, llvm::Instruction& instruction, bool watch);

/// These take a call to a built-in, and do nothing unless it is of their kind.
void check_image(CheckBuilder& builder, llvm::CallInst& call);
void check_barrier(CheckBuilder& builder, llvm::CallInst& call);

}  // namespace weft::compiler
