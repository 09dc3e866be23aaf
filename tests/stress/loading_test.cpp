// Loading the driver beside another, unloading it, and leaving while it is busy.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "api/calls.h"

namespace weft::test {
namespace {

// A copy of Weft is the neighbour most likely to clash, as every symbol of it and of its LLVM has the same name.
TEST(Loading, BesideAnotherDriverLeavesBothWorking) {
  if (!in_child()) {
    const ScratchFolder vendors;
    const auto library = build_folder() / "lib/libweft.so";
    std::filesystem::copy_file(library, vendors.path() / "libother.so");
    write_file(vendors.path() / "weft.icd", library);
    write_file(vendors.path() / "other.icd", vendors.path() / "libother.so");
    const Outcome child = rerun({{"OCL_ICD_VENDORS", vendors.path()}, {"OCL_ICD_FILENAMES", ""}});
    EXPECT_EQ(child.status, 0) << child;
    return;
  }
  std::array<cl_platform_id, 2> platforms{};
  check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  ASSERT_NE(platforms[1], nullptr);
  ASSERT_NE(platforms[0], platforms[1]);
  for (int round = 0; round < 4; ++round) {
    cl_device_id id = nullptr;
    check(clGetDeviceIDs(platforms[round % 2], CL_DEVICE_TYPE_DEFAULT, 1, &id, nullptr));
    const auto own = create(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    const Queue on = create(clCreateCommandQueue, own, id, 0);
    const char* source = add_source;
    const auto program = create(clCreateProgramWithSource, own, 1, &source, nullptr);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    int value = 10;
    const Memory buffer = create(clCreateBuffer, own, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    const Kernel add(program, "add");
    add.set(0, buffer);
    add.set(1, round + 1);
    check(clEnqueueTask(on, add, NO_EVENTS));
    check(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, sizeof value, &value, NO_EVENTS));
    EXPECT_EQ(value, 11 + round);
  }
}

TEST(Loading, IntoAProcessThatHoldsAnotherLlvmLeavesThatOneAlone) {
  CONTINUE_IN_CHILD({"WEFT_CACHE_DIR", "off"});
  void* other = dlopen(WEFT_SHARED_CLANG, RTLD_NOW | RTLD_GLOBAL);
  ASSERT_NE(other, nullptr) << dlerror();
  const auto first_target = reinterpret_cast<void* (*)()>(dlsym(other, "LLVMGetFirstTarget"));
  const Buffer<int> values{1, 2};
  Kernel(add_source).run({{2}}, values, 3);
  EXPECT_EQ(values.read(), (std::vector{4, 5}));
  EXPECT_EQ(first_target(), nullptr) << "Weft registered its targets with the process's LLVM";
}

TEST(Loading, TwiceByOneLoaderListsOnePlatform) {
  CONTINUE_IN_CHILD();
  void* driver = dlopen((build_folder() / "lib/libweft.so").c_str(), RTLD_NOW);
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"));
  const auto adopt = reinterpret_cast<cl_int (*)(cl_platform_id, void*)>(find("clIcdSetPlatformDispatchDataKHR"));
  const auto load = [&](bool adopts) {
    cl_uint count = 0;
    cl_platform_id id = nullptr;
    list(0, nullptr, &count);
    if (count != 0 && adopts && list(1, &id, nullptr) == CL_SUCCESS) check(adopt(id, nullptr));
    return count;
  };
  EXPECT_EQ(load(false), 1U);
  EXPECT_EQ(load(true), 1U) << "a caller that is no loader may ask again";
  EXPECT_EQ(load(true), 0U);
  ASSERT_EQ(dlclose(dlopen("libanl.so.1", RTLD_NOW)), 0);
  EXPECT_EQ(load(true), 1U) << "what was unloaded may have been the loader";
}

TEST(Loading, OfAKernelSurvivesGapsFarApartInTheAddressSpace) {
  if (!in_child() && !is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD();
  const Kernel calls_memset("kernel void k(global int* a) { int big[2000] = {0}; big[a[0]] = 7; a[0] = big[a[1]]; }",
                            "-cl-opt-disable");
  const Buffer<int> values{5, 5};

  // Single pages are left free above a wide range, and anything longer only below it.
  const size_t page = getpagesize(), wide = size_t{8} << 30;
  const auto reserve = [](size_t size) {
    return static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  };
  char* const range = reserve(wide);
  ASSERT_NE(range, MAP_FAILED);
  for (size_t size = wide / 2; size > page; size /= 2) {
    for (char* filler = reserve(size); filler > range && filler != MAP_FAILED;) filler = reserve(size);
  }
  for (size_t i = 1; i <= 100; ++i) munmap(range + wide - 2 * i * page, page);

  calls_memset.run({{1}}, values);
  EXPECT_EQ(values.read(), (std::vector{7, 5}));
}

TEST(Unloading, LeavesTheDriverInPlaceForItsThreads) {
  CONTINUE_IN_CHILD();
  const std::string library = build_folder() / "lib/libweft.so";
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  ASSERT_NE(handle, nullptr);
  ASSERT_EQ(dlclose(handle), 0);
  EXPECT_NE(dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD), nullptr);

  const Buffer<int> values{1, 2};
  Kernel(add_source).run({{2}}, values, 3);
  EXPECT_EQ(values.read(), (std::vector{4, 5}));
}

TEST(Exit, DuringABackgroundCompileIsCleanAndSilent) {
  if (!in_child()) {
    for (const char* delay : {"0", "1000", "3000", "10000", "30000"}) {
      const Outcome child = rerun({{"WEFT_LOG", ""}, {"WEFT_CACHE_DIR", "off"}, {"EXIT_AFTER", delay}});
      EXPECT_EQ(child.status, 0) << child;
      EXPECT_EQ(child.errors, "");
    }
    return;
  }
  const Kernel wave("kernel void wave(global float* a) { a[get_global_id(0)] = tan(erfc(a[get_global_id(0)])); }");
  const Buffer<float> values(1 << 16);
  const Event gate = new_gate();
  hold_back(queue(), gate);  // A launch that has to wait starts compiling when it is enqueued.
  wave.set(0, values);
  check(wave.enqueue({{values.size()}}));
  std::this_thread::sleep_for(std::chrono::microseconds(std::stoi(std::getenv("EXIT_AFTER"))));
  std::exit(0);
}

}  // namespace
}  // namespace weft::test
