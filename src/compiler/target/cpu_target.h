#pragma once

#include <string>

namespace weft::compiler {

/// A processor to compile for.
struct CpuTarget {
  std::string triple;
  std::string name;      // LLVM's name for it, or a generic one.
  std::string features;  // "+avx2,-avx512f,..."
  unsigned vector_bytes = 16;
  bool has_fma = false;
  bool has_mask_registers = false;
  bool has_fast_gather = false;
};

/// This machine's processor, held to WEFT_CPU_LEVEL.
const CpuTarget& host_cpu();

/// An x86-64 or AArch64 processor, as Clang names it. Throws weft::Error.
CpuTarget named_cpu(const std::string& name);

}  // namespace weft::compiler
