// Derives the overloads that the built-in library does not hold.
#pragma once

namespace llvm {
class Function;
}

namespace weft::compiler {

/// Gives the declaration `overload` a body that does what `model` does. Their parameters may differ in two ways:
/// pointers in their address space, and `overload` may take vectors, or pointers to them, where `model` takes scalars.
/// Then it works element by element, in vector instructions if `model` branches only to rare cases.
void derive_overload(llvm::Function& overload, llvm::Function& model);

}  // namespace weft::compiler
