#include "compiler/digest.h"

#include <llvm/Support/BLAKE3.h>

namespace weft::compiler {

Digest digest_of(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    hash.update({reinterpret_cast<const uint8_t*>(&size), sizeof size});
    hash.update(llvm::StringRef(part));
  }
  return hash.final();
}

}  // namespace weft::compiler
