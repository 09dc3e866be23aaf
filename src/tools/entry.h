// The private entry point through which the `weft` command reaches the driver's compiler.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/cache.h"
#include "compiler/explanation.h"

namespace weft::tools {

struct Request {
  enum Job : uint8_t { compile, explain, show_cache, clear_cache };

  Job job = compile;
  std::string source;  // OpenCL C or SPIR-V.
  std::string options;
  std::string kernel;  // Empty for all.

  // The launch to compile for. What is left out is guessed.
  std::vector<uint64_t> global, local;
  std::map<std::string, int64_t> arguments;

  std::string emit;  // binary, llvm, asm, ptx or spirv.
  std::string architecture;
  compiler::FpgaModel model;
};

struct Reply {
  std::string error;  // Empty unless the job failed.
  std::string log;
  std::string output;
  std::vector<compiler::KernelReport> kernels;
  compiler::CacheUsage cache;
};

/// C++ values cross it, so its name holds the version: only the command that was built with the library finds it.
using Entry = void(const Request& request, Reply& reply) noexcept;
inline constexpr const char* entry_name = "weftTools " WEFT_VERSION;

Entry answer;

}  // namespace weft::tools
