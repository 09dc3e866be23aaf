#include "devices/cpu/launch/workspace.h"

#include <sys/mman.h>

#include "compiler/cpu_variant.h"
#include "support/thread_instance.h"

namespace weft::cpu {
namespace {

#ifdef __x86_64__
constexpr uint64_t kernel_mode = 0x1f80;  // Round to nearest, keep subnormals, trap nothing.
uint64_t read_mode() { return __builtin_ia32_stmxcsr(); }
void write_mode(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
constexpr uint64_t kernel_mode = 0;
uint64_t read_mode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

/// A thread keeps up to this much between launches.
constexpr uint64_t most_kept_bytes = uint64_t{32} << 20;

class WorkspaceMemory {
 public:
  WorkspaceMemory() = default;
  WorkspaceMemory(const WorkspaceMemory&) = delete;
  WorkspaceMemory& operator=(const WorkspaceMemory&) = delete;
  ~WorkspaceMemory() { release(); }

  std::byte* reserve(uint64_t bytes) {
    if (bytes <= size_) return data_;
    release();
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    size_ = bytes;
    return data_ = static_cast<std::byte*>(memory);
  }

  void release() {
    if (data_) munmap(data_, size_);
    data_ = nullptr;
    size_ = 0;
  }

  uint64_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  uint64_t size_ = 0;
};

uint64_t with_margin(uint64_t bytes) {
  return (bytes + 2 * compiler::memory_margin - 1) / compiler::memory_margin * compiler::memory_margin;
}

}  // namespace

Workspace::Workspace(uint64_t static_local_bytes, uint64_t dynamic_local_bytes, uint64_t scratch_bytes)
    : saved_mode_(read_mode()) {
  write_mode(kernel_mode);
  const uint64_t local_at = with_margin(static_local_bytes), scratch_at = local_at + with_margin(dynamic_local_bytes);
  if (std::byte* memory = get_thread_instance<WorkspaceMemory>().reserve(scratch_at + with_margin(scratch_bytes))) {
    local_ = memory + local_at;
    scratch_ = memory + scratch_at;
  }
}

Workspace::~Workspace() {
  if (auto& memory = get_thread_instance<WorkspaceMemory>(); memory.size() > most_kept_bytes) memory.release();
  write_mode(saved_mode_);
}

}  // namespace weft::cpu
