#pragma once

#include <memory>

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Replaces the calls that Clang writes for sampler literals with their bits.
void lower_sampler_literals(llvm::Module& module);

/// Replaces Clang's target types for images, samplers, pipes, queues, events and reserve ids with
/// `ptr addrspace(1)`, and sampler literals with their bits. For what the `clang` program writes: the built-in
/// library. The Clang inside Weft writes pointers from the start.
std::unique_ptr<llvm::Module> lower_opaque_types(std::unique_ptr<llvm::Module> module);

}  // namespace weft::compiler
