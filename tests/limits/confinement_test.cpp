// Cgroups and disks that leave little room, staged with mounts that only the test's own process sees.
#include <sched.h>
#include <sys/mount.h>

#include "caps.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

bool enter_own_mounts() {
  if (unshare(CLONE_NEWNS) != 0) {
    const std::string user = std::to_string(geteuid()), group = std::to_string(getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user + ' ' + user + " 1");
    write_file("/proc/self/gid_map", group + ' ' + group + " 1");
  }
  return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

class Confined : public testing::Test {
 protected:
  /// Runs `body` in a child with mounts of its own and an empty cache.
  static void run(const std::function<void()>& body) {
    if (in_child()) {
      if (!enter_own_mounts()) GTEST_SKIP();
      return body();
    }
    if (!is_cpu()) GTEST_SKIP();
    const ScratchFolder cache;
    const Outcome child = rerun({{"WEFT_CACHE_DIR", cache.path()}, {"WEFT_THREADS", ""}, {"WEFT_LOG", ""}});
    EXPECT_EQ(child.status, 0) << child;
    EXPECT_EQ(child.errors, "");
    if (child.output.contains("SKIPPED")) GTEST_SKIP() << "this user may not make namespaces";
  }

  static void expect_one_core_and_a_gibibyte(const std::string& membership, const Environment& files) {
    const fs::path root = "/sys/fs/cgroup";
    ASSERT_EQ(mount("none", root.c_str(), "tmpfs", 0, nullptr), 0);
    write_file(root / "membership", membership);
    ASSERT_EQ(mount((root / "membership").c_str(), "/proc/self/cgroup", nullptr, MS_BIND, nullptr), 0);
    for (const auto& [name, text] : files) {
      fs::create_directories((root / name).parent_path());
      write_file(root / name, text);
    }
    EXPECT_EQ(device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
    EXPECT_EQ(device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE), 1U << 30);
    EXPECT_TRUE(still_works());
  }
};

TEST_F(Confined, QuotasOfTheCgroupAndThoseAboveItSizeTheDevice) {
  run([] {
    expect_one_core_and_a_gibibyte("0::/outer/inner\n", {{"outer/cpu.max", "50000 100000\n"},
                                                         {"outer/memory.max", "max\n"},
                                                         {"outer/inner/cpu.max", "max 100000\n"},
                                                         {"outer/inner/memory.max", "1073741824\n"}});
  });
}

TEST_F(Confined, QuotasOfAVersion1CgroupSizeTheDevice) {
  run([] {
    expect_one_core_and_a_gibibyte("5:cpuset:/\n4:memory:/job\n3:cpu,cpuacct:/job\n",
                                   {{"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                                    {"cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n"},
                                    {"cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                                    {"memory/job/memory.limit_in_bytes", "1073741824\n"}});
  });
}

TEST_F(Confined, FullCacheCostsOnlyTimeAndKeepsNoScraps) {
  run([] {
    const fs::path cache = std::getenv("WEFT_CACHE_DIR");
    ASSERT_EQ(mount("none", cache.c_str(), "tmpfs", 0, "size=4k"), 0);
    write_file(cache / "filler", std::string(4096, 'x'));
    EXPECT_TRUE(still_works());
    EXPECT_EQ(std::distance(fs::directory_iterator(cache), {}), 1);
  });
}

TEST_F(Confined, ReadOnlyCacheCostsOnlyTime) {
  run([] {
    ASSERT_EQ(mount("none", std::getenv("WEFT_CACHE_DIR"), "tmpfs", MS_RDONLY, nullptr), 0);
    EXPECT_TRUE(still_works());
  });
}

}  // namespace
}  // namespace weft::test
