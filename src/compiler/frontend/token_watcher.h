// Where Weft steps in between Clang's preprocessor and parser.
#pragma once

#include <llvm/ADT/FunctionExtras.h>

namespace clang {
class Sema;
class Token;
}  // namespace clang

namespace weft::compiler {

class FpgaHintReader;

/// A watcher for every token of the preprocessor. It ends the input where the program passes a limit, declares
/// each built-in function once, and feeds `hints`.
llvm::unique_function<void(const clang::Token&)> token_watcher(clang::Sema& sema, FpgaHintReader& hints);

}  // namespace weft::compiler
