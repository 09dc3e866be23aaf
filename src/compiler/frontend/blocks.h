#pragma once

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Makes the kernel that Clang writes for each enqueued block a hidden one named by `block_kernel_name`, and passes its
/// number to the built-ins in place of its address. Its arguments are the address of the block's literal, and then
/// the block's pointers to local memory.
///
/// Literals lose the address of the block's function, which nothing calls through. So no function's address is left.
void lower_blocks(llvm::Module& module);

}  // namespace weft::compiler
