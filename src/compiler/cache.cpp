#include "compiler/cache.h"

#include <fcntl.h>
#include <link.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <span>
#include <vector>

#include "support/file.h"
#include "support/log.h"
#include "support/settings.h"

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier): the linker names it.

namespace weft::compiler {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t default_limit_bytes = uint64_t{1} << 30;
constexpr uint64_t disk_block = 4096;
constexpr time_t use_time_resolution = 3600;
constexpr const char* source_suffix = ".weft-source";
constexpr size_t name_length = 2 * sizeof(Digest);

/// The notes of this library's ELF file, which hold the linker's hash of its contents.
std::string build_notes() {
  const auto* base = reinterpret_cast<const char*>(&__ehdr_start);
  std::string notes;
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(base + __ehdr_start.e_phoff), __ehdr_start.e_phnum)) {
    if (segment.p_type == PT_NOTE) notes.append(base + segment.p_offset, segment.p_filesz);
  }
  return notes;
}

/// Empty where there is no cache.
fs::path find_folder() {
  if (const std::string_view chosen = setting(Setting::cache_dir); !chosen.empty()) {
    std::error_code ignored;
    return chosen == "off" ? fs::path() : fs::absolute(chosen, ignored);
  }
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "weft"}, {"HOME", ".cache/weft"}}) {
    const char* root = secure_getenv(variable);
    if (root != nullptr && root[0] == '/') return fs::path(root) / below;
  }
  log("the cache is off: none of WEFT_CACHE_DIR, XDG_CACHE_HOME and HOME names a directory");
  return {};
}

const fs::path& folder() {
  static const fs::path path = find_folder();
  return path;
}

uint64_t size_limit() { return get_numeric_setting(Setting::cache_limit).value_or(default_limit_bytes); }

/// Only the first failure of each kind is logged, since its cause usually affects every entry.
void log_read_failure(const fs::path& path, std::string_view reason) {
  static std::atomic_flag is_logged;
  if (!is_logged.test_and_set()) log("the cache entry ", path.native(), " cannot be read: ", reason);
}

void log_write_failure(std::string_view reason) {
  static std::atomic_flag is_logged;
  if (!is_logged.test_and_set()) log("the cache ", folder().native(), " cannot be written: ", reason);
}

Digest name_of_entry(const Digest& key) {
  static const std::string build = build_notes();
  return digest_of({build, as_text(key)});
}

fs::path path_of(const Digest& name) { return folder() / llvm::toHex(name, true); }

/// An entry is its bytes and then this, so that neither a damaged file nor a renamed one passes.
Digest checksum(const Digest& name, std::string_view bytes) { return digest_of({as_text(name), bytes}); }

bool make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST) return true;
  return errno == ENOENT && path.has_relative_path() && make_private_folder(path.parent_path()) &&
         (mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST);
}

/// Whether the file is an entry, or what a killed writer left of one. The folder may hold other files too.
bool is_ours(llvm::StringRef name) {
  const auto [stem, suffix] = name.split('.');
  return stem.size() == name_length && llvm::all_of(stem, llvm::isHexDigit) &&
         (suffix.empty() || suffix.starts_with("weft-"));
}

struct Entry {
  std::pair<time_t, long> used;
  uint64_t size;
  fs::path path;
};

std::vector<Entry> list_entries() {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder(), error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    struct stat status{};
    if (!is_ours(file->path().filename().native()) || lstat(file->path().c_str(), &status) != 0) continue;
    entries.push_back(
        {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, llvm::alignTo(status.st_size, disk_block), file->path()});
  }
  return entries;
}

void remove(const Entry& entry) {
  std::error_code ignored;
  entry.path.extension() == source_suffix ? fs::remove_all(entry.path, ignored) : unlink(entry.path.c_str());
}

/// Removes the entries that have gone unused the longest, until an eighth of the limit is free.
void trim(uint64_t limit) {
  std::vector<Entry> entries = list_entries();
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t kept = 0;
  for (const Entry& entry : entries) {
    kept += entry.size;
    if (kept > limit - limit / 8) remove(entry);
  }
}

}  // namespace

std::optional<std::string> cache_load(const Digest& key) {
  if (folder().empty()) return {};
  const Digest name = name_of_entry(key);
  const fs::path path = path_of(name);
  const File file = File::open_to_read(path);
  const std::optional<struct stat> status = file.status();
  if (!status) {
    if (errno != ENOENT) log_read_failure(path, std::strerror(errno));
    return {};
  }
  // Entries hold native code, so only those that nobody else can have written are believed.
  if (!is_private_to_user(*status)) {
    log_read_failure(path, "another user owns it or may write it");
    return {};
  }
  std::optional<std::string> bytes = file.read_all(size_limit());
  const size_t size = bytes && bytes->size() >= sizeof(Digest) ? bytes->size() - sizeof(Digest) : 0;
  if (!bytes || !bytes->ends_with(as_text(checksum(name, std::string_view(*bytes).substr(0, size))))) {
    log_read_failure(path, "it is corrupt, or larger than WEFT_CACHE_LIMIT");
    return {};
  }
  bytes->resize(size);
  if (std::time(nullptr) - status->st_mtime > use_time_resolution) futimens(file.descriptor(), nullptr);
  return bytes;
}

void cache_store(const Digest& key, std::string_view bytes) {
  const uint64_t limit = size_limit();
  const uint64_t size = llvm::alignTo(bytes.size() + sizeof(Digest), disk_block);
  if (folder().empty() || size > limit / 2) return;
  if (!make_private_folder(folder())) return log_write_failure(std::strerror(errno));
  const Digest name = name_of_entry(key);
  const fs::path path = path_of(name);
  std::string draft = path.native() + ".weft-XXXXXX";
  const File file(mkostemp(draft.data(), O_CLOEXEC));
  const std::optional<struct stat> status = file.status();
  if (!status) return log_write_failure(std::strerror(errno));
  const bool is_private = is_private_to_user(*status);
  if (!is_private || !file.write_all(bytes) || !file.write_all(as_text(checksum(name, bytes))) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    log_write_failure(is_private ? std::strerror(errno) : "its file system does not keep files private to their user");
    unlink(draft.c_str());
  }
  // Processes share no counter. The name is a random number, which picks one store for each 64th of the limit.
  if (llvm::support::endian::read64le(name.data()) % (limit / 64) < size) trim(limit);
}

std::string cache_store_source(const std::string& name, std::string_view text) {
  const fs::path path = path_of(digest_of({text})) += source_suffix;
  if (folder().empty() || !make_private_folder(path)) return "";
  const File file(open((path / name).c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  return file.write_all(text) ? path.native() : "";
}

CacheUsage cache_usage() {
  CacheUsage usage{.folder = folder(), .limit = size_limit()};
  for (const Entry& entry : list_entries()) ++usage.entries, usage.bytes += entry.size;
  return usage;
}

void cache_clear() {
  for (const Entry& entry : list_entries()) remove(entry);
}

}  // namespace weft::compiler
