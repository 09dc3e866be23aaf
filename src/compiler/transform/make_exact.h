#pragma once

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Takes from LLVM every freedom that could make two variants of a kernel differ, and every trap.
///
/// Integer division is guarded, conversions from floating point are kept in range, `fmuladd` is fused or not as the
/// device decides, and fast-math flags go. So does `restrict`, which says nothing of other work-items.
/// The program's own functions also go through `remove_undefined`. Runs before any optimisation, with the built-ins
/// linked.
void make_exact(llvm::Module& module, bool has_fma);

}  // namespace weft::compiler
