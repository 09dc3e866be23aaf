#pragma once

#include <llvm/Support/Alignment.h>

#include <cstdint>

namespace weft::compiler {

/// Hands out ranges of a thread's scratch memory, or of any other block.
class Arena {
 public:
  uint64_t allocate(uint64_t bytes, llvm::Align alignment) {
    const uint64_t offset = llvm::alignTo(size_, alignment);
    size_ = offset + bytes;
    return offset;
  }

  uint64_t size() const { return size_; }

 private:
  uint64_t size_ = 0;
};

}  // namespace weft::compiler
