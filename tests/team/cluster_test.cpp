// Ranks on this machine.
#include <CL/cl_ext.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "support/session.h"
#include "support/text.h"
#include "teams.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

class Cluster : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << "Weft was built without MPI";
  }
};

/// The process of the rank that is not this one's parent. The launcher started both.
pid_t lending_rank() {
  const auto children_of = [](pid_t parent) {
    std::ifstream file(concat("/proc/", parent, "/task/", parent, "/children"));
    return std::vector<pid_t>(std::istream_iterator<pid_t>(file), {});
  };
  std::string skipped;
  pid_t launcher = 0;
  std::ifstream(concat("/proc/", getppid(), "/stat")) >> skipped >> skipped >> skipped >> launcher;
  std::vector<pid_t> ranks = children_of(launcher);
  std::erase(ranks, getppid());
  if (ranks.size() != 1) throw std::runtime_error("the other rank cannot be found");
  return ranks[0];
}

TEST_F(Cluster, TwoRanksExchangeOnlyAStencilsEdges) {
  if (in_child()) return run_stencil(100);
  const Outcome child = rerun_on_ranks(2, {{"WEFT_SEPARATE_CPUS", ""}});
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.errors, HasSubstr("cpu@1 ("));
  const uint64_t edges = 2 * sizeof(int) * stencil_size * stencil_size;
  EXPECT_THAT(bytes_moved_by_later_steps(child.errors), testing::AllOf(testing::Gt(0), testing::Le(2 * 98 * edges)));
}

TEST_F(Cluster, DataGoesStraightFromRankToRank) {
  if (in_child()) {
    run_stencil(6);
    return mix_transfers_and_kernels();
  }
  const Outcome child = rerun_on_ranks(3);
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(moves_in(child.errors, "from cpu@1 to cpu@2"), testing::Not(testing::IsEmpty()));
}

TEST_F(Cluster, RemoteDeviceWorksByItself) {
  if (in_child()) {
    EXPECT_THAT(device_info<std::string>(CL_DEVICE_NAME), testing::EndsWith("on rank 1"));
    return mix_transfers_and_kernels();
  }
  const Outcome child = rerun_on_ranks(2, {{"WEFT_DEVICE", "cpu@1"}});
  EXPECT_EQ(child.status, 0) << child;
}

TEST_F(Cluster, RemoteDevicePassesTheTestsOfMemoryAndOrder) {
  const Outcome outcome = run_on_ranks(2,
                                       {build_folder() / "bin/test_api",
                                        "--gtest_filter=Buffer.*:Image.*:Map.*:CommandBuffer.*:Arguments.*:Svm.*:"
                                        "Usm.*:*Queue.*:Profiling.*:Callback.*-Fork.*"},
                                       {{"WEFT_DEVICE", "cpu@1"}, {"WEFT_SEPARATE_CPUS", ""}});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(Cluster, RemoteDeviceOffersNoSharedMemory) {
  if (!in_child()) {
    const Outcome child = rerun_on_ranks(2, {{"WEFT_DEVICE", "cpu@1"}});
    EXPECT_EQ(child.status, 0) << child;
    return;
  }
  EXPECT_EQ(device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES), 0);
  EXPECT_EQ(clSVMAlloc(context(), 0, 64, 0), nullptr);
  EXPECT_FALSE(has_extension("cl_intel_unified_shared_memory"));
  EXPECT_EQ(device_info<cl_bitfield>(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL), 0);
}

TEST_F(Cluster, RemoteKernelPrintsToTheProgramsOwnOutput) {
  if (!in_child()) {
    const Outcome child = rerun_on_ranks(2, {{"WEFT_DEVICE", "cpu@1"}, {"WEFT_SEPARATE_CPUS", ""}});
    EXPECT_EQ(child.status, 0) << child;
    return;
  }
  const Kernel speak(R"(kernel void speak(int n) { printf("%d ranks\n", n); })");
  testing::internal::CaptureStdout();
  speak.run({.global = {1}}, 2);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "2 ranks\n");
}

TEST_F(Cluster, EachProcessOfTheCommandSeesTheRanksAndItsStatusIsTheJobs) {
  const std::string devices = concat(build_folder().string(), "/bin/weft devices | grep -c 'on rank 1'");
  const Outcome outcome = run_on_ranks(2, {"sh", "-c", concat(devices, " && ", devices, " && exit 7")});
  EXPECT_EQ(outcome.status, 7) << outcome;
  EXPECT_THAT(outcome.output, testing::ContainsRegex("^[1-9]\n[1-9]\n"));
}

TEST_F(Cluster, LauncherOfAnotherMpiIsRejected) {
  const auto run_singleton = [](Environment added) {
    added["OMPI_MCA_ess_singleton_isolated"] = "1";
    return run_process({build_folder() / "bin/weft", "run", "--cluster", "echo", "ran"}, add_mpi_settings(added));
  };
  const Outcome rejected = run_singleton({{"PMI_SIZE", "3"}});
  EXPECT_EQ(rejected.status, 1);
  EXPECT_EQ(rejected.output, "");
  EXPECT_THAT(rejected.errors, HasSubstr("the launcher started 3 ranks, but MPI_COMM_WORLD has size 1"));
  EXPECT_EQ(run_singleton({}).output, "ran\n");
}

TEST_F(Cluster, RankWithoutRoomIsNamedInAnError) {
  if (!in_child()) {
    const Outcome child = rerun_on_ranks(2);
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, HasSubstr("rank 1: the host has no room"));
    return;
  }
  const Kernel set("kernel void set(global int* a) { a[get_global_id(0)] = 1; }");
  set.run({.global = {4096}}, Buffer<int>(4096));
  const rlimit none{0, 0};
  ASSERT_EQ(prlimit(lending_rank(), RLIMIT_AS, &none, nullptr), 0);
  const auto large = create(clCreateBuffer, context(), 0, size_t{256} << 20, nullptr);
  set.set(0, large);
  const cl_int code = set.enqueue({.global = {4096}});
  EXPECT_EQ(code != CL_SUCCESS ? code : clFinish(queue()), CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

TEST_F(Cluster, RankThatDiesEndsTheJobAndIsNamed) {
  if (!in_child()) {
    const Outcome child = rerun_on_ranks(2);
    EXPECT_NE(child.status, 0) << child;
    EXPECT_THAT(child.output + child.errors, testing::ContainsRegex("rank 1 .*(signal 9|Killed)"));
    EXPECT_THAT(child.output, testing::Not(HasSubstr("complete")));
    return;
  }
  const Kernel set("kernel void set(global int* a) { a[get_global_id(0)] = 1; }");
  const Buffer<int> data(4096);
  set.run({.global = {4096}}, data);
  kill(lending_rank(), SIGKILL);
  data.read();
  std::cout << "complete" << std::endl;
}

}  // namespace
}  // namespace weft::test
