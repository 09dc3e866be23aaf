#pragma once

#include <memory>
#include <vector>

#include "compiler/build.h"
#include "compiler/frontend/build_log.h"
#include "compiler/frontend/options.h"
#include "compiler/frontend/source_files.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace weft::compiler {

/// What a translation's result depends on, apart from its arguments.
struct OutsideInputs {
  std::vector<Dependency> files;
  bool clock = false;  // __DATE__ or __TIME__
};

/// Set while the thread makes SPIR-V, whose back end needs its own triple and its types for images and the like.
inline thread_local bool writes_spirv = false;

/// Translates OpenCL C or C++ for OpenCL with Clang. Null, with errors in the log, where the source is wrong.
std::unique_ptr<llvm::Module> translate_source(const Source& source, const BuildOptions& options,
                                               const Language& language, ModuleKind kind, llvm::LLVMContext& context,
                                               BuildLog& log, OutsideInputs& inputs);

}  // namespace weft::compiler
