#pragma once

namespace llvm {
class Function;
}

namespace weft::compiler {

/// On a processor without mask registers, keeps masks as wide as the comparisons that made them.
///
/// The code generator sees one block at a time, and would pack every mask that leaves a block into its narrowest
/// type and unpack it at each use. Runs last, because LLVM's own passes undo it.
void promote_masks(llvm::Function& function, unsigned vector_bytes);

}  // namespace weft::compiler
