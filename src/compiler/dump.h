// WEFT_DUMP: what the compiler made, as files for its developers.
#pragma once

#include <string>
#include <string_view>

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Writes `NUMBER-name.ll`, where the number counts the process's dumps. Also verifies the module.
void dump(const std::string& name, const llvm::Module& module);
void dump(const std::string& name, std::string_view bytes);

}  // namespace weft::compiler
