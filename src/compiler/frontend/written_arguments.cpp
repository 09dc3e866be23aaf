#include "compiler/frontend/written_arguments.h"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/frontend/portable_ir.h"

namespace weft::compiler {

using namespace llvm;

bool WrittenArguments::may_write(const Argument& argument) {
  if (const auto found = known_.find(&argument); found != known_.end()) return found->second;
  const bool written = follow(argument);
  return known_[&argument] = written;
}

bool WrittenArguments::follow(const Argument& argument) {
  SmallSetVector<const Value*, 16> pointers;
  pointers.insert(&argument);
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (const Use& use : pointers[next]->uses()) {
      const User* user = use.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) {
        pointers.insert(user);
      } else if (const auto* call = dyn_cast<CallBase>(user)) {
        if (call_may_write(*call, use)) return true;
      } else if (!isa<LoadInst, ICmpInst>(user)) {
        return true;
      }
    }
  }
  return false;
}

bool WrittenArguments::call_may_write(const CallBase& call, const Use& use) {
  const Function* callee = call.getCalledFunction();
  const unsigned position = use.getOperandNo();
  if (callee == nullptr || position >= callee->arg_size()) return true;
  if (call.isByValArgument(position)) return false;
  if (!callee->isDeclaration()) return may_write(*callee->getArg(position));
  const StringRef name = source_name(*callee);
  if (isa<MemTransferInst>(call) || name == "async_work_group_copy" || name == "async_work_group_strided_copy") {
    return position == 0;
  }
  return !(name.starts_with("vload") || name == "prefetch" || name.starts_with("intel_sub_group_block_read"));
}

}  // namespace weft::compiler
