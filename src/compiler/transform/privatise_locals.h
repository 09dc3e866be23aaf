#pragma once

namespace llvm {
class Function;
}

namespace weft::compiler {

/// Turns the local variables into private ones, for work-groups of one work-item, so that tiles may span groups.
/// Does nothing where the kernel has local arguments, or does more with a local address than load and store.
void privatise_locals(llvm::Function& item);

}  // namespace weft::compiler
