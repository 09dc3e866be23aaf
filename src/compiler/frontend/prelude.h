#pragma once

#include <string>
#include <string_view>

#include "compiler/build.h"
#include "compiler/frontend/options.h"

namespace weft::compiler {

/// Whether the text names a built-in that Clang cannot declare on demand.
bool mentions_rare_builtins(std::string_view text);

/// What is read between Clang's own macros and the program: the device's macros, the language's types, and the -D
/// options. These come last, so that they cannot break the rest.
std::string prelude(const Language& language, const BuildOptions& options, bool declare_rare_builtins);

}  // namespace weft::compiler
