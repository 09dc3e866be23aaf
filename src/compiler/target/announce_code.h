#pragma once

#include <llvm/ExecutionEngine/RuntimeDyld.h>

#include <memory>

namespace weft::compiler {

/// Tells perf the name of loaded code, under WEFT_PERF_MAP, and gdb of code that has debug information.
/// gdb knows it for as long as the result lasts.
std::shared_ptr<const void> announce_code(const llvm::object::ObjectFile& object,
                                          const llvm::RuntimeDyld::LoadedObjectInfo& loaded, std::string_view name);

}  // namespace weft::compiler
