#include "support/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

namespace weft {

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open_to_read(const std::string& path) {
  return File(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::optional<struct stat> File::status() const {
  struct stat status{};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) return {};
  return status;
}

std::optional<std::string> File::read_all(uint64_t limit) const {
  const std::optional<struct stat> file = status();
  if (!file || !S_ISREG(file->st_mode) || static_cast<uint64_t>(file->st_size) > limit) return {};
  std::string bytes(file->st_size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, bytes.data() + done, bytes.size() - done));
    if (count <= 0) return {};
    done += count;
  }
  return bytes;
}

bool File::write_all(std::string_view bytes) const {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || lseek(descriptor_, 0, SEEK_CUR) + bytes.size() > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool is_private_to_user(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace weft
