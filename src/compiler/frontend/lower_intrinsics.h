#pragma once

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Rewrites what Clang's `__builtin_*` functions and 128-bit integers become, where a code generator would call the C
/// library or the compiler's run-time library. A GPU has neither, and constant folding would give other results than
/// they do. Maths intrinsics become calls of the built-in library, and conversions become 64-bit arithmetic.
void lower_intrinsics(llvm::Module& module);

/// Replaces calls of undefined functions of C's <math.h>, which `__builtin_erff` and the like become, with calls of the
/// built-in library. For a linked module only, since another object may define such a function.
void lower_c_maths_calls(llvm::Module& module);

}  // namespace weft::compiler
