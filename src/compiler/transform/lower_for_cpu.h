// What atomics and the remaining primitives are on a CPU.
#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>

namespace weft::compiler {

/// Answers `__weft_space_of` by comparing addresses, and routes `__weft_host_call` through the launch's record.
/// All private variables must be in scratch.
void lower_cpu_primitives(llvm::Function& item, uint64_t local_bytes, uint64_t scratch_bytes);

/// Turns atomics on local memory into plain loads and stores, and drops fences within a group.
///
/// Runs after widening, which has serialised or combined each atomic across lanes. One thread
/// runs a whole work-group, so nothing else can come between the load and the store.
void demote_local_atomics(llvm::Function& function);

/// Makes relaxed atomics acquire and release. Locks written with OpenCL 1's atomics often have no fence, and LLVM would
/// move the accesses of their critical sections out. On x86 the instructions stay the same.
void order_relaxed_atomics(llvm::Function& function);

/// Drops the promise that a vector is aligned to its size, which `CL_MEM_USE_HOST_PTR` memory and cast pointers often
/// break. Unaligned instructions are as fast on aligned data. Runs last, as other passes raise alignments again.
void allow_unaligned_vectors(llvm::Function& function);

}  // namespace weft::compiler
