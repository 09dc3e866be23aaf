#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::cpu {

/// Readies the calling thread to run a kernel for as long as it lives: local memory, scratch, and the
/// floating-point mode that kernels expect, whatever the application has set.
class Workspace {
 public:
  Workspace(uint64_t static_local_bytes, uint64_t dynamic_local_bytes, uint64_t scratch_bytes);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// False where the memory could not be had.
  bool is_valid() const { return local_ != nullptr; }
  std::byte* local() const { return local_; }
  std::byte* scratch() const { return scratch_; }

 private:
  std::byte* local_ = nullptr;
  std::byte* scratch_ = nullptr;
  uint64_t saved_mode_;
};

}  // namespace weft::cpu
