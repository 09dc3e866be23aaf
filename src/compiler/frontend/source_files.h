// The text that Clang reads, and the record of it that decides whether a cached build still holds.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>

#include <map>
#include <string>
#include <vector>

namespace llvm::vfs {
class FileSystem;
}

namespace weft::compiler {

/// A path that a build looked at.
struct Dependency {
  std::string path;
  std::string state;  // Empty where nothing was there.

  bool is_unchanged() const;
};

template <class Archive>
void transfer(Archive& archive, Dependency& dependency) {
  archive(dependency.path, dependency.state);
}

/// The folder in which `source_files` shows the headers of clCompileProgram.
inline constexpr const char* header_folder = "/<headers>";

/// The disk and the given headers. Each look at the disk is added to `dependencies`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> source_files(const std::map<std::string, std::string>& headers,
                                                             std::vector<Dependency>& dependencies);

/// Blanks out what editors and encodings leave in source text, without moving any line or column.
std::string without_encoding_marks(std::string text);

}  // namespace weft::compiler
