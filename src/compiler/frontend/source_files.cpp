#include "compiler/frontend/source_files.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "compiler/digest.h"
#include "compiler/frontend/limits.h"
#include "support/file.h"

namespace weft::compiler {
namespace {

using namespace llvm;

/// One look at a path. Only folders and regular files count, so a build never waits on a pipe or a terminal.
struct Snapshot {
  explicit Snapshot(const std::string& path) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0) return;
    if (S_ISREG(file.st_mode)) contents = File::open_to_read(path).read_all(limits::file_bytes);
    if (contents) {
      state = as_text(digest_of({*contents}));
    } else if (S_ISDIR(file.st_mode)) {
      state = "folder";
    } else {
      error = static_cast<uint64_t>(file.st_size) > limits::file_bytes ? std::errc::file_too_large
                                                                       : std::errc::permission_denied;
      state = "unreadable";
      return;
    }
    status = vfs::Status(path, sys::fs::UniqueID(file.st_dev, file.st_ino), {}, 0, 0, contents ? contents->size() : 0,
                         contents ? sys::fs::file_type::regular_file : sys::fs::file_type::directory_file,
                         sys::fs::all_read);
  }

  std::string state;
  std::optional<vfs::Status> status;
  std::optional<std::string> contents;
  std::errc error = std::errc::no_such_file_or_directory;
};

class SnapshotFile final : public vfs::File {
 public:
  SnapshotFile(vfs::Status status, std::string text) : status_(std::move(status)), text_(std::move(text)) {}

  ErrorOr<vfs::Status> status() override { return status_; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, int64_t, bool, bool) override {
    return MemoryBuffer::getMemBufferCopy(text_, name);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  std::string text_;
};

class RecordedDisk final : public vfs::ProxyFileSystem {
 public:
  explicit RecordedDisk(std::vector<Dependency>& dependencies)
      : ProxyFileSystem(vfs::getRealFileSystem()), dependencies_(dependencies) {}

  ErrorOr<vfs::Status> status(const Twine& path) override {
    const Snapshot seen = look_at(path.str());
    if (!seen.status) return std::make_error_code(seen.error);
    return *seen.status;
  }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine& path) override {
    Snapshot seen = look_at(path.str());
    if (!seen.status) return std::make_error_code(seen.error);
    if (!seen.contents) return std::make_error_code(std::errc::is_a_directory);
    return std::make_unique<SnapshotFile>(*seen.status, without_encoding_marks(std::move(*seen.contents)));
  }

 private:
  Snapshot look_at(const std::string& path) {
    Snapshot seen(path);
    dependencies_.push_back({path, seen.state});
    return seen;
  }

  std::vector<Dependency>& dependencies_;
};

/// Whether the line ends in a `//` comment whose last GBK or Shift-JIS character has a backslash as its second byte.
bool ends_in_false_backslash(StringRef line) {
  if (!line.contains("//") || json::isUTF8(line)) return false;
  size_t at = line.find("//");
  while (at + 1 < line.size()) at += static_cast<uint8_t>(line[at]) > 0x80 ? 2 : 1;
  return at == line.size();
}

}  // namespace

bool Dependency::is_unchanged() const { return Snapshot(path).state == state; }

IntrusiveRefCntPtr<vfs::FileSystem> source_files(const std::map<std::string, std::string>& headers,
                                                 std::vector<Dependency>& dependencies) {
  auto disk = makeIntrusiveRefCnt<RecordedDisk>(dependencies);
  if (headers.empty()) return disk;
  auto memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  memory->addFile(header_folder, 0, MemoryBuffer::getMemBuffer(""), {}, {}, sys::fs::file_type::directory_file);
  for (const auto& [name, text] : headers) {
    memory->addFile(name.starts_with('/') ? name : header_folder + ("/" + name), 0,
                    MemoryBuffer::getMemBufferCopy(without_encoding_marks(text)));
  }
  auto both = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(disk);
  both->pushOverlay(memory);
  return both;
}

std::string without_encoding_marks(std::string text) {
  // A length that counts the terminator, and the end-of-file mark of DOS.
  for (size_t end = text.size(); end > 0 && (text[end - 1] == '\0' || text[end - 1] == '\x1a'); --end) {
    text[end - 1] = '\n';
  }
  // Clang skips a byte order mark only at the start, but a source is often several files joined.
  constexpr std::string_view mark = "\xef\xbb\xbf";
  for (size_t at = text.find(mark, 1); at != std::string::npos; at = text.find(mark, at + 1)) {
    if (StringRef("\n\r;}/").contains(text[at - 1])) text.replace(at, mark.size(), mark.size(), ' ');
  }
  for (size_t at = text.find('\\', 1); at != std::string::npos; at = text.find('\\', at + 1)) {
    if (static_cast<uint8_t>(text[at - 1]) <= 0x80 || (text[at + 1] != '\n' && text[at + 1] != '\r')) continue;
    if (ends_in_false_backslash(StringRef(text).slice(text.rfind('\n', at) + 1, at + 1))) text[at] = ' ';
  }
  return text;
}

}  // namespace weft::compiler
