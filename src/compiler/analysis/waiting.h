#pragma once

#include <llvm/IR/Function.h>

namespace weft::compiler {

/// Whether the instruction's result is used and may be a value that another work-item, or the host, wrote during the
/// launch: an atomic or a volatile read.
bool is_shared_read(const llvm::Instruction& instruction);

/// Whether the function has a loop in which a work-item may wait for another: one whose exit depends on a shared read,
/// or on a load that a fence makes it repeat. Only a lock-free update (see `is_lock_free_update`) and a loop with a
/// small constant bound are known to wait for nobody.
bool may_wait(llvm::Function& function);

/// The headers of those loops, outer ones first.
llvm::SmallVector<llvm::BasicBlock*> find_waiting_loop_headers(llvm::Function& function);

}  // namespace weft::compiler
