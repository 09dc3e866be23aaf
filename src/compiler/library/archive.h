// The format in which the built-in library is embedded: a header, an index sorted by hash, and shards.
// A shard is a bitcode module of a few definitions, each named by its signature, such as "exp(float)".
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/xxhash.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace weft::compiler {

struct ArchiveHeader {
  uint64_t entry_count;
};

/// Says which shard defines a signature.
struct ArchiveEntry {
  uint64_t hash;
  uint32_t offset;  // From the end of the index.
  uint32_t size;
};

/// The demangled name, which has no substitutions and so can be edited as text. A plain C name is its own signature.
inline std::string signature_of(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  // Clang counts a private pointer as two substitutions and the demangler as one. That matters only where a later
  // type is repeated, as the order of a compare-and-exchange is.
  constexpr std::string_view order = "12memory_order";
  if (const size_t at = name.find(std::string(order) + 'S'); at != std::string::npos)
    name.replace(at + order.size(), name.find('_', at + order.size()) + 1 - at - order.size(), order);
  return llvm::demangle(name);
}

inline uint64_t signature_hash(llvm::StringRef signature) { return llvm::xxh3_64bits(signature); }

}  // namespace weft::compiler
