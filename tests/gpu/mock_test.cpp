// The host's side of the GPU device, against a mock of NVIDIA's libraries.

#include <sys/wait.h>
#include <unistd.h>

#include <format>

#include "api/calls.h"
#include "support/session.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Environment on_mock(Environment added) {
  added.insert({{"LD_LIBRARY_PATH", build_folder() / "lib/mock"},
                {"CUDA_VISIBLE_DEVICES", "0,1"},
                {"WEFT_DEVICE", ""},
                {"WEFT_CACHE_DIR", "off"}});
  return added;
}

Outcome rerun_on_mock(Environment added = {}) {
  added[child_variable] = "0";  // The child has other devices than this process.
  const Outcome child = rerun(on_mock(added));
  EXPECT_EQ(child.status, 0) << child;
  return child;
}

#define CONTINUE_ON_MOCK() \
  if (!in_child()) return static_cast<void>(rerun_on_mock())

std::vector<cl_device_id> devices_of(cl_device_type type) {
  std::vector<cl_device_id> ids(8);
  cl_uint count = 0;
  clGetDeviceIDs(platform(), type, ids.size(), ids.data(), &count);
  ids.resize(count);
  return ids;
}

std::string names_of(cl_device_type type) {
  std::string names;
  for (cl_device_id id : devices_of(type))
    names += info<std::string>(clGetDeviceInfo, id, CL_DEVICE_NAME).substr(0, 12) + ";";
  return names;
}

/// Adds 1 to 41 on the CPU device, in a context of these devices.
int add_on_cpu(cl_device_type type) {
  const auto own = create(clCreateContextFromType, nullptr, type, nullptr, nullptr);
  const Queue on = create(clCreateCommandQueue, own, devices_of(CL_DEVICE_TYPE_CPU).at(0), 0);
  const char* source = "kernel void add(global int* a) { ++*a; }";
  const auto program = create(clCreateProgramWithSource, own, 1, &source, nullptr);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  int value = 41;
  const Memory buffer = create(clCreateBuffer, own, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  const Kernel kernel(program, "add");
  kernel.set(0, buffer);
  check(clEnqueueTask(on, kernel, NO_EVENTS));
  check(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, sizeof value, &value, NO_EVENTS));
  return value;
}

template <class Body>
bool holds_after_fork(Body body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(MockGpu, CardsComeFirstAndOnlyTheirUseStartsCuda) {
  if (!in_child()) {
    // With a second vendor, the loader asks each for its GPUs.
    const ScratchFolder vendors;
    for (const char* name : {"a.icd", "b.icd"}) write_file(vendors.path() / name, build_folder() / "lib/libweft.so");
    EXPECT_THAT(rerun_on_mock({{"OCL_ICD_VENDORS", vendors.path()}}).errors, Not(HasSubstr("mock: start")));
    return;
  }
  EXPECT_THAT(names_of(CL_DEVICE_TYPE_ALL), testing::StartsWith("GPU (Mock 0);GPU (Mock 1);CPU"));
  EXPECT_EQ(names_of(CL_DEVICE_TYPE_DEFAULT), "GPU (Mock 0);");
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, devices_of(CL_DEVICE_TYPE_GPU).at(0), CL_DEVICE_MAX_COMPUTE_UNITS), 132U);
  EXPECT_EQ(add_on_cpu(CL_DEVICE_TYPE_ALL), 42);
  EXPECT_TRUE(holds_after_fork([] { return add_on_cpu(CL_DEVICE_TYPE_CPU) == 42; }));
}

TEST(MockGpu, VisibleDevicesChoosesAndOrdersCards) {
  if (in_child()) return static_cast<void>(std::cerr << '[' << names_of(CL_DEVICE_TYPE_GPU) << ']');
  for (const auto& [list, names] : Environment{{"1,0", "[GPU (Mock 1);GPU (Mock 0);]"},
                                               {"GPU-a1", "[GPU (Mock 1);]"},
                                               {"0,7,1", "[GPU (Mock 0);]"},
                                               {"-1", "[]"},
                                               {"", "[]"}}) {
    EXPECT_THAT(rerun_on_mock({{"CUDA_VISIBLE_DEVICES", list}}).errors, HasSubstr(names)) << list;
  }
}

TEST(MockGpu, ChildForkedAfterUseIsRefusedTheCardAndKeepsTheCpu) {
  CONTINUE_ON_MOCK();
  check(clFinish(queue()));
  EXPECT_TRUE(holds_after_fork([] {
    return refusal(clCreateCommandQueue, context(), device(), 0) == CL_OUT_OF_RESOURCES &&
           add_on_cpu(CL_DEVICE_TYPE_CPU) == 42;
  }));
}

TEST(MockGpu, FaultGivesAnErrorAndLeavesTheCpuWorking) {
  if (!in_child()) {
    EXPECT_THAT(rerun_on_mock({{"MOCK_FAULT", "1"}, {"WEFT_LOG", "1"}}).errors, HasSubstr("a kernel has faulted"));
    return;
  }
  select_device(0);
  const Kernel kernel("kernel void nothing() {}");
  check(kernel.enqueue({.global = {1}}));
  EXPECT_EQ(clFinish(queue()), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(add_on_cpu(CL_DEVICE_TYPE_ALL), 42);
}

TEST(MockGpu, QueueWorksAgainAfterMemoryRanOut) {
  CONTINUE_ON_MOCK();
  const Memory large = new_buffer(size_t{3} << 29);
  const int value = 7;
  EXPECT_EQ(clEnqueueWriteBuffer(queue(), large, CL_TRUE, 0, sizeof value, &value, NO_EVENTS),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
  const Buffer<int> small(1);
  small.write({value});
  EXPECT_THAT(small.read(), ElementsAre(value));
}

TEST(MockGpu, StagedTransfersKeepEveryByte) {
  CONTINUE_ON_MOCK();
  for (const size_t size : {size_t{1}, size_t{65537}, (size_t{1} << 20) + 1, size_t{9'999'999}}) {
    const Bytes bytes = varied_bytes(size);
    const Memory buffer = new_buffer(size);
    check(clEnqueueWriteBuffer(queue(), buffer, CL_FALSE, 0, size, bytes.data(), NO_EVENTS));
    EXPECT_TRUE(read_bytes(buffer) == bytes) << size;
  }
}

TEST(MockGpu, LongPatternFillsExactlyItsRange) {
  CONTINUE_ON_MOCK();
  const Bytes pattern = varied_bytes(32);
  Bytes expected((3 << 20) + 96, 0);
  const Buffer<unsigned char> buffer(expected);
  check(clEnqueueFillBuffer(queue(), buffer, pattern.data(), 32, 32, expected.size() - 64, NO_EVENTS));
  for (size_t i = 32; i < expected.size() - 32; ++i) expected[i] = pattern[i % 32];
  EXPECT_TRUE(buffer.read() == expected);
}

TEST(MockGpu, RangeBeyondOneGridTakesSeveral) {
  if (in_child()) select_device(0);
  if (in_child()) return Kernel("kernel void k() { barrier(0); }").run({.global = {64, 70000}, .local = {32, 1}});
  EXPECT_THAT(rerun_on_mock().errors, HasSubstr("mock: launch 2x65535x1 of 32\nmock: launch 2x4465x1 of 32\n"));
}

TEST(MockGpu, TeamSharesOnlyKernelsThatHaveTheSameBitsOnTheCpu) {
  if (in_child()) {
    const auto program = build(R"(
      kernel void scale(global float* a) { a[get_global_id(0)] = a[get_global_id(0)] * 3 + 1; }
      kernel void root(global float* a) { a[get_global_id(0)] = rsqrt(a[get_global_id(0)]); })");
    for (const char* name : {"scale", "root"}) {
      Kernel(program, name).run({.global = {1536}, .local = {64}}, Buffer<float>(1536));
    }
    return;
  }
  const Outcome child = rerun_on_mock({{"WEFT_DEVICE", "team"}, {"WEFT_TEAM", "even"}, {"WEFT_LOG", "1"}});
  EXPECT_THAT(child.errors, HasSubstr("scale was divided among gpu0 (33%), gpu1 (33%), cpu (33%)"));
  EXPECT_THAT(child.errors, HasSubstr("mock: launch 8x1x1 of 64\n"));
  EXPECT_THAT(child.errors,
              testing::ContainsRegex("root (ran whole on gpu0|was divided among gpu0 .50%., gpu1 .50%.)"));
}

void print_devices() {
  std::cerr << "GPUs [" + names_of(CL_DEVICE_TYPE_GPU) + "] default " + names_of(CL_DEVICE_TYPE_DEFAULT) + '\n';
}

TEST(MockGpu, RanksListOneOrderAndDifferOnlyInTheDefault) {
  if (in_child()) return print_devices();
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    for (const int rank : {0, 1, 2}) {
      EXPECT_THAT(rerun_on_mock({{variable, std::to_string(rank)}}).errors,
                  HasSubstr(std::format("GPUs [GPU (Mock 0);GPU (Mock 1);] default GPU (Mock {});", rank % 2)));
    }
  }
  EXPECT_THAT(rerun_on_mock({{"SLURM_LOCALID", "1"}, {"WEFT_DEVICE", "gpu"}}).errors,
              HasSubstr("default GPU (Mock 1)"));
  EXPECT_THAT(rerun_on_mock({{"SLURM_LOCALID", "1"}, {"WEFT_DEVICE", "gpu0,gpu1"}}).errors,
              HasSubstr("default GPU (Mock 0)"));
}

TEST(MockGpu, TeamIsLedByTheRanksDefaultGpu) {
  if (in_child()) return static_cast<void>(std::cerr << device_info<std::string>(CL_DEVICE_NAME));
  EXPECT_THAT(rerun_on_mock({{"SLURM_LOCALID", "1"}, {"WEFT_DEVICE", "team"}}).errors,
              HasSubstr("led by GPU (Mock 1)"));
}

TEST(MockGpu, UnusableCudaLibraryLeavesTheCpuAsDefault) {
  if (in_child()) return print_devices();
  const ScratchFolder libraries;
  std::filesystem::copy(build_folder() / "lib/mock/libnvidia-ml.so.1", libraries.path());
  write_file(libraries.path() / "libcuda.so.1", "not a library");
  EXPECT_THAT(rerun_on_mock({{"LD_LIBRARY_PATH", libraries.path()}, {"WEFT_LOG", "1"}}).errors,
              testing::AllOf(HasSubstr("libcuda.so.1 cannot be loaded"), HasSubstr("GPUs [] default CPU")));
  EXPECT_THAT(rerun_on_mock({{"MOCK_VERSION_STATUS", "34"}, {"WEFT_LOG", "1"}}).errors,
              testing::AllOf(HasSubstr("stub"), HasSubstr("GPUs [] default CPU")));
}

TEST(MockGpu, MissingManagementLibraryIsLogged) {
  if (in_child()) return print_devices();
  const ScratchFolder libraries;
  std::filesystem::copy(build_folder() / "lib/mock/libcuda.so.1", libraries.path());
  write_file(libraries.path() / "libnvidia-ml.so.1", "not a library");
  EXPECT_THAT(rerun_on_mock({{"LD_LIBRARY_PATH", libraries.path()}, {"WEFT_LOG", "1"}}).errors,
              HasSubstr("libnvidia-ml.so.1 is missing"));
}

TEST(MockGpu, ComputeModeDecidesWhetherAGpuIsTheDefault) {
  if (in_child()) return print_devices();
  EXPECT_THAT(rerun_on_mock({{"MOCK_COMPUTE_MODE", "2"}}).errors,
              HasSubstr("GPUs [GPU (Mock 1);] default GPU (Mock 1)"));
  Environment exclusive{{"MOCK_COMPUTE_MODE", "3"}};
  EXPECT_THAT(rerun_on_mock(exclusive).errors,
              testing::AllOf(HasSubstr("default GPU (Mock 0)"), Not(HasSubstr("mock: start"))));
  exclusive["MOCK_PROCESS_COUNT"] = "1";  // An MPS server, which admits this process.
  EXPECT_THAT(rerun_on_mock(exclusive).errors, HasSubstr("default GPU (Mock 0)"));
  exclusive["MOCK_CONTEXT_STATUS"] = "46";  // CUDA_ERROR_DEVICE_UNAVAILABLE
  EXPECT_THAT(rerun_on_mock(exclusive).errors, HasSubstr("GPUs [GPU (Mock 0);GPU (Mock 1);] default GPU (Mock 1)"));
}

TEST(MockGpu, GpuThatFailedToStartIsUnavailableAndNotTheDefault) {
  if (!in_child()) return static_cast<void>(rerun_on_mock({{"MOCK_INIT_STATUS", "999"}}));
  cl_device_id first_gpu = devices_of(CL_DEVICE_TYPE_DEFAULT).at(0);
  const auto own = create(clCreateContext, nullptr, 1, &first_gpu, nullptr, nullptr);
  EXPECT_EQ(refusal(clCreateCommandQueue, own, first_gpu, 0), CL_OUT_OF_RESOURCES);
  for (cl_device_id gpu : devices_of(CL_DEVICE_TYPE_GPU)) {
    EXPECT_EQ(info<cl_bool>(clGetDeviceInfo, gpu, CL_DEVICE_AVAILABLE), cl_bool{CL_FALSE});
  }
  EXPECT_EQ(add_on_cpu(CL_DEVICE_TYPE_DEFAULT), 42);
}

TEST(MockGpu, IntegratedGpuReportsTheHostsMemory) {
  if (!in_child()) return static_cast<void>(rerun_on_mock({{"MOCK_MEMORY_STATUS", "3"}}));
  uint64_t kibibytes = 0;
  std::istringstream(read_file("/proc/meminfo").substr(sizeof "MemTotal:")) >> kibibytes;
  EXPECT_GE(info<cl_ulong>(clGetDeviceInfo, devices_of(CL_DEVICE_TYPE_GPU).at(0), CL_DEVICE_GLOBAL_MEM_SIZE),
            kibibytes << 10);
}

TEST(MockGpu, OneBufferMayTakeMostOfTheMemory) {
  CONTINUE_ON_MOCK();
  constexpr size_t memory_bytes = size_t{4} << 30;
  EXPECT_NO_THROW(new_buffer(memory_bytes / 5 * 4));
  EXPECT_EQ(refusal(clCreateBuffer, context(), 0, memory_bytes, nullptr), CL_INVALID_BUFFER_SIZE);
}

TEST(MockGpu, OnlyStickyErrorsAreReportedAsPermanent) {
  if (in_child()) {
    check(Kernel("kernel void nothing() {}").enqueue({.global = {1}}));
    EXPECT_EQ(clFinish(queue()), CL_OUT_OF_RESOURCES);
    return;
  }
  // From the comments of CUresult in cuda.h.
  for (const auto& [error, is_sticky] : {std::pair{"710", true}, {"712", false}, {"721", true}, {"810", true}}) {
    const std::string log = rerun_on_mock({{"MOCK_FAULT", error}, {"WEFT_LOG", "1"}}).errors;
    EXPECT_THAT(log, HasSubstr(std::format("CUDA error {}", error)));
    EXPECT_EQ(log.contains("cannot use the card again"), is_sticky) << log;
  }
}

/// The mock runs nothing, so those tests themselves fail. A kernel that does not compile or assemble is logged.
TEST(MockGpu, KernelsOfTheOtherTestsGiveValidPtx) {
  for (const char* program : {"bin/test_kernels", "bin/test_features"}) {
    const Outcome tests =
        run_process({build_folder() / program}, on_mock({{"WEFT_DEVICE", "gpu0"}, {"WEFT_LOG", "1"}}));
    EXPECT_EQ(tests.status, 1) << program;
    EXPECT_THAT(tests.errors, testing::AllOf(HasSubstr(" for the GPU"), Not(HasSubstr("(error -5)")))) << program;
  }
}

/// The mock fails a launch whose PTX the assembler refuses.
TEST(MockGpu, KernelsOfEveryKindGiveValidPtx) {
  CONTINUE_ON_MOCK();
  for (const char* folder : {"kernels", "kernels-more"}) {
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::path(WEFT_SOURCE_DIR) / "bench" / folder)) {
      SCOPED_TRACE(file.path());
      const std::string source = read_file(file.path());
      if (source.contains("image2d_t")) continue;
      const Kernel kernel(build(source, "-weft-plan=lanes=2,rows=2,interior=1"), "run");
      const cl_ulong zero = 0;
      for (cl_uint i = 0; i < info<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS); ++i) {
        if (clSetKernelArg(kernel, i, 8, nullptr) != CL_SUCCESS && clSetKernelArg(kernel, i, 8, &zero) != CL_SUCCESS)
          kernel.set(i, 0);
      }
      auto local = info<std::vector<size_t>>(clGetKernelWorkGroupInfo, kernel.get(), device(),
                                             CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
      if (local[0] == 0) local = {16, 16, 1};
      check(kernel.enqueue({.global = {4 * local[0], local[1], local[2]}, .local = local}));
      EXPECT_EQ(clFinish(queue()), CL_SUCCESS);
    }
  }
}

TEST(MockGpu, CommandBufferBecomesAGraph) {
  if (!in_child()) {
    EXPECT_THAT(rerun_on_mock().errors, testing::EndsWith("mock: graph\nmock: graph\n"));
    return;
  }
  select_device(0);
  const Kernel kernel("kernel void nothing() {}");
  cl_command_queue on = queue();
  cl_int code = CL_SUCCESS;
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &on, nullptr, &code);
  const size_t size = 64;
  check(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, kernel, 1, nullptr, &size, nullptr, 0, nullptr,
                                             nullptr, nullptr));
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  for (int i = 0; i < 5; ++i) {
    check(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, NO_EVENTS));
    check(clFinish(on));
  }
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
}

}  // namespace
}  // namespace weft::test
