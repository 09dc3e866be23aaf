// The built-in library, which is embedded as bitcode.
#pragma once

#include <string_view>

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Whether `link_builtins` or a target supplies a function of this mangled name.
bool is_builtin(std::string_view name);

/// Gives a body with internal linkage to each built-in that the portable module calls, and to those that they
/// call. They carry `builtin_attribute`; those that should stay calls, such as rare slow paths, are also
/// `noinline` and use no primitive. Only intrinsics and builtins/primitives.h are left declared.
/// `relaxed_math` picks the quicker, less exact functions that -cl-fast-relaxed-math allows.
void link_builtins(llvm::Module& module, bool relaxed_math);

}  // namespace weft::compiler
