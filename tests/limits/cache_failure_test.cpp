// WEFT_LOG names a cache that cannot be used, once.
#include <sys/fsuid.h>

#include "caps.h"

namespace weft::test {
namespace {

void expect_kernel_runs() { EXPECT_TRUE(still_works()); }

std::string get_log_with_cache(const std::filesystem::path& directory) {
  const Outcome child = rerun({{"WEFT_CACHE_DIR", directory}, {"WEFT_LOG", "1"}});
  EXPECT_EQ(child.status, 0) << child;
  return child.errors;
}

TEST(CacheFailure, UnwritableDirectoryIsLoggedOnce) {
  if (in_child()) return expect_kernel_runs();
  const ScratchFolder root;
  write_file(root.path() / "file", "");
  const std::string log = get_log_with_cache(root.path() / "file/cache");
  EXPECT_THAT(log, testing::HasSubstr("file/cache cannot be written: Not a directory"));
  EXPECT_EQ(log.find("cannot be written"), log.rfind("cannot be written"));
}

TEST(CacheFailure, RejectedEntryIsLoggedWithTheReason) {
  if (in_child()) return expect_kernel_runs();
  const ScratchFolder cache;
  EXPECT_THAT(get_log_with_cache(cache.path()), testing::Not(testing::HasSubstr("cannot be")));
  for (const auto& entry : std::filesystem::directory_iterator(cache.path())) write_file(entry, "truncated");
  EXPECT_THAT(get_log_with_cache(cache.path()), testing::HasSubstr("cannot be read: it is corrupt"));
  for (const auto& entry : std::filesystem::directory_iterator(cache.path())) {
    std::filesystem::permissions(entry, std::filesystem::perms::all);
  }
  EXPECT_THAT(get_log_with_cache(cache.path()), testing::HasSubstr("cannot be read: another user"));
}

TEST(CacheFailure, FileSystemThatMapsOwnersGetsNoEntries) {
  if (geteuid() != 0 || !is_cpu()) GTEST_SKIP() << "needs root and the CPU device";
  if (in_child()) {
    setfsuid(65534);  // New files get another owner than the effective user, as under NFS's root_squash.
    EXPECT_TRUE(still_works());
    return;
  }
  const ScratchFolder cache;
  std::filesystem::permissions(cache.path(), std::filesystem::perms::all);
  EXPECT_THAT(get_log_with_cache(cache.path()), testing::HasSubstr("does not keep files private"));
  EXPECT_TRUE(std::filesystem::is_empty(cache.path()));
}

}  // namespace
}  // namespace weft::test
