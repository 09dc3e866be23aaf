#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weft {

/// Owns a file descriptor. Every operation on one that failed to open fails too.
class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// Never waits, even where the path names a pipe.
  static File open_to_read(const std::string& path);

  int descriptor() const { return descriptor_; }
  std::optional<struct stat> status() const;

  /// The contents of a regular file of at most `limit` bytes.
  std::optional<std::string> read_all(uint64_t limit) const;

  /// Fails, without raising SIGXFSZ, where the file would outgrow the process's limit.
  bool write_all(std::string_view bytes) const;

 private:
  int descriptor_;
};

/// Whether the effective user owns the file, and no other user may write it.
bool is_private_to_user(const struct stat& status);

}  // namespace weft
