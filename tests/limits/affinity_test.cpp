// The CPU device's size follows the affinity of the process.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <thread>

#include "caps.h"

namespace weft::test {
namespace {

class Affinity : public testing::Test {
 protected:
  /// Runs `body` in a child that has not loaded the driver. The child must get this process's compute units.
  static void expect_same_compute_units(const std::function<void()>& body, Environment settings = {}) {
    if (in_child()) {
      body();
      std::cerr << device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS) << " units";
      EXPECT_TRUE(still_works());
      return;
    }
    const auto unit_count = device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    if (!is_cpu() || unit_count == 1) GTEST_SKIP() << "needs a CPU device with several compute units";
    settings["WEFT_LOG"] = "";
    const Outcome child = rerun(settings);
    EXPECT_EQ(child.status, 0) << child;
    EXPECT_EQ(child.errors, std::to_string(unit_count) + " units");
  }
};

TEST_F(Affinity, PinnedThreadDoesNotShrinkTheDevice) {
  expect_same_compute_units([] {
    const std::jthread pinned([] {
      cpu_set_t one{};
      CPU_SET(sched_getcpu(), &one);
      ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
      device();
    });
  });
}

TEST_F(Affinity, OpenMpBindingDoesNotShrinkTheDevice) {
  expect_same_compute_units([] { ASSERT_NE(dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL), nullptr) << dlerror(); },
                            {{"OMP_PROC_BIND", "true"}});
}

TEST_F(Affinity, KernelWithMoreThan1024PossibleProcessorsKeepsTheDeviceSize) {
  expect_same_compute_units([] {
    // Such a kernel fails sched_getaffinity with EINVAL if the mask is smaller than its own, here 4096 bits.
    std::array<sock_filter, 6> instructions{{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_sched_getaffinity, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JGE, 4096 / 8, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    }};
    const sock_fprog filter{instructions.size(), instructions.data()};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
  });
}

}  // namespace
}  // namespace weft::test
