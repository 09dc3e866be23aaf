#include <cstring>
#include <future>
#include <sstream>

#include "calls.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

cl_uint count_devices() {
  cl_uint count = 0;
  clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  return count;
}

TEST(Platform, VersionsHaveTheFormThatClientsParse) {
  EXPECT_THAT(info<std::string>(clGetPlatformInfo, platform(), CL_PLATFORM_VERSION),
              testing::StartsWith("OpenCL 3.1 "));
  EXPECT_THAT(device_info<std::string>(CL_DEVICE_VERSION), testing::StartsWith("OpenCL 3.1 "));
  EXPECT_EQ(device_info<cl_version>(CL_DEVICE_NUMERIC_VERSION), CL_MAKE_VERSION(3, 1, 0));
  EXPECT_EQ(device_info<std::string>(CL_DEVICE_VENDOR), "Weft");
}

TEST(Platform, ExtensionListsAgreeAndHoldThoseThatTheVersionRequires) {
  std::string names;
  for (const cl_name_version& each : device_info<std::vector<cl_name_version>>(CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
    names += (names.empty() ? "" : " ") + std::string(each.name);
  }
  EXPECT_EQ(names, device_info<std::string>(CL_DEVICE_EXTENSIONS));
  for (const char* name : {"device_uuid", "extended_bit_ops", "integer_dot_product", "spirv_queries", "subgroup_rotate",
                           "subgroup_extended_types", "subgroup_shuffle", "subgroup_shuffle_relative",
                           "suggested_local_work_size", "byte_addressable_store"}) {
    EXPECT_TRUE(has_extension(std::string("cl_khr_") + name)) << name;
  }
}

TEST(Platform, MemorySettingShrinksWhatTheCpuReports) {
  CONTINUE_IN_CHILD({"WEFT_MEMORY", "512"}, {"WEFT_SEPARATE_CPUS", ""}, {"WEFT_DEVICE", "cpu"});
  EXPECT_EQ(device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE), 512 << 20);
  EXPECT_EQ(device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 256 << 20);
}

TEST(Platform, NoDispatchSlotIsNull) {
  const auto* slots = *reinterpret_cast<void* const* const*>(device());
  for (size_t i = 0; i <= sizeof(cl_icd_dispatch) / sizeof(void*); ++i) EXPECT_NE(slots[i], nullptr) << i;
}

TEST(Platform, FunctionsOfAbsentExtensionsRefuse) {
  EXPECT_EQ(refusal(clCreateFromGLBuffer, context(), 0, 1), CL_INVALID_OPERATION);
  EXPECT_EQ(clGetExtensionFunctionAddressForPlatform(platform(), "clNoSuchFunction"), nullptr);
}

TEST(Platform, DispatchDataIsATableUntilALoaderSetsIt) {
  const cl_icd_dispatch* table = reinterpret_cast<const cl_icd_dispatch* const*>(context())[1];
  ASSERT_NE(table, nullptr);
  cl_uint count = 0;
  EXPECT_EQ(table->clGetContextInfo(context(), CL_CONTEXT_NUM_DEVICES, sizeof count, &count, nullptr), CL_SUCCESS);
  EXPECT_EQ(count, 1);
}

TEST(Platform, NewObjectsCarryTheLoadersDispatchData) {
  CONTINUE_IN_CHILD();
  int data = 0;
  check(extension_function<cl_int(cl_platform_id, void*)>("clIcdSetPlatformDispatchDataKHR")(platform(), &data));
  for (const void* handle : std::vector<const void*>{platform(), device(), context(), queue()}) {
    EXPECT_EQ(static_cast<void* const*>(handle)[1], &data);
  }
}

TEST(Query, ShortBufferIsRefusedAndLeftAlone) {
  char name[2] = {'x', 'x'};
  EXPECT_EQ(clGetDeviceInfo(device(), CL_DEVICE_NAME, 1, name, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(name[0], 'x');
  EXPECT_EQ(clGetDeviceInfo(device(), 0x7fff, sizeof name, name, nullptr), CL_INVALID_VALUE);
}

TEST(Handle, OfAnotherKindIsRefused) {
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(context())), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clRetainMemObject(reinterpret_cast<cl_mem>(queue())), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clRetainKernel(reinterpret_cast<cl_kernel>(device())), CL_INVALID_KERNEL);
}

TEST(Context, LivesWhileAQueueUsesItDespiteOneReleaseTooMany) {
  cl_device_id id = device();
  cl_context own = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  using Digits = std::atomic<int>;  // Each callback appends one.
  Digits order = 0;
  check(clSetContextDestructorCallback(
      own, [](cl_context, void* digits) { *static_cast<Digits*>(digits) = *static_cast<Digits*>(digits) * 10 + 1; },
      &order));
  check(clSetContextDestructorCallback(
      own, [](cl_context, void* digits) { *static_cast<Digits*>(digits) = *static_cast<Digits*>(digits) * 10 + 2; },
      &order));
  Queue user = create(clCreateCommandQueue, own, id, 0);
  check(clReleaseContext(own));
  EXPECT_EQ(clReleaseContext(own), CL_INVALID_CONTEXT);
  EXPECT_EQ(info<cl_uint>(clGetContextInfo, own, CL_CONTEXT_NUM_DEVICES), 1U);
  EXPECT_EQ(order, 0);
  user = {};
  EXPECT_TRUE(wait_until([&] { return order == 21; })) << order;
}

TEST(Context, CallbackHearsWhichRuleWasBroken) {
  std::promise<std::string> heard;
  std::future<std::string> message = heard.get_future();
  cl_device_id id = device();
  const auto hear = [](const char* text, const void*, size_t, void* target) {
    std::promise(std::move(*static_cast<std::promise<std::string>*>(target))).set_value(text);
  };
  const auto own = create(clCreateContext, nullptr, 1, &id, hear, &heard);
  EXPECT_EQ(refusal(clCreateBuffer, own, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_THAT(message.get(), HasSubstr("clCreateBuffer: size is 0"));
}

TEST(Context, BadPropertiesAreRefused) {
  cl_device_id id = device();
  const auto own = reinterpret_cast<cl_context_properties>(platform());
  const cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, own, CL_CONTEXT_PLATFORM, own, 0};
  const cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, own, 0x7777, 1, 0};
  EXPECT_EQ(refusal(clCreateContext, twice, 1, &id, nullptr, nullptr), CL_INVALID_PROPERTY);
  EXPECT_EQ(refusal(clCreateContext, unknown, 1, &id, nullptr, nullptr), CL_INVALID_PROPERTY);
  EXPECT_EQ(refusal(clCreateContext, nullptr, 1, &id, nullptr, &id), CL_INVALID_VALUE);
}

TEST(DeviceSetting, PicksDevicesByShortNameInTheOrderGiven) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD({"WEFT_SEPARATE_CPUS", "3"}, {"WEFT_DEVICE", "CPU2,cpu0"});
  EXPECT_EQ(count_devices(), 2U);
  cl_device_id first = nullptr;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 1, &first, nullptr));
  EXPECT_THAT(info<std::string>(clGetDeviceInfo, first, CL_DEVICE_NAME), testing::EndsWith("#2"));
}

TEST(DeviceSetting, UnknownNameListsNothingAndTheLogSaysWhy) {
  if (in_child()) {
    EXPECT_EQ(count_devices(), 0U);
    return;
  }
  const Outcome child = rerun({{"WEFT_DEVICE", "abacus"}, {"WEFT_LOG", "1"}});
  EXPECT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.errors, HasSubstr("no device has the name or type 'abacus'"));
}

TEST(SubDevice, EachOfferedAffinityDomainGivesSmallerDevices) {
  const auto units = [](cl_device_id id) { return info<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS); };
  for (cl_device_partition_property domain = 1; domain <= CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE; domain *= 2) {
    const bool offered = (device_info<cl_bitfield>(CL_DEVICE_PARTITION_AFFINITY_DOMAIN) & domain) != 0;
    const cl_device_partition_property list[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain, 0};
    std::vector<cl_device_id> parts(units(device()));
    cl_uint count = 0;
    const cl_int code = clCreateSubDevices(device(), list, parts.size(), parts.data(), &count);
    EXPECT_EQ(code, offered ? CL_SUCCESS : CL_INVALID_VALUE);
    for (cl_device_id part : std::span(parts).first(count)) {
      EXPECT_LT(units(part), units(device()));
      check(clReleaseDevice(part));
    }
  }
}

TEST(SubDevice, PartitionsAddUpAndRunKernels) {
  if (!is_cpu()) GTEST_SKIP();
  CONTINUE_IN_CHILD({"WEFT_THREADS", "5"}, {"WEFT_SEPARATE_CPUS", ""}, {"WEFT_DEVICE", "cpu"});
  cl_device_id whole = nullptr;
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &whole, nullptr));
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 2, 0};
  const cl_device_partition_property too_many[] = {CL_DEVICE_PARTITION_BY_COUNTS, 3, 3, 0, 0};
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 4, 1, 0, 0};
  cl_uint count = 0;
  check(clCreateSubDevices(whole, equally, 0, nullptr, &count));
  EXPECT_EQ(count, 2U);
  EXPECT_EQ(clCreateSubDevices(whole, too_many, 0, nullptr, &count), CL_INVALID_DEVICE_PARTITION_COUNT);
  const cl_device_partition_property undivided[] = {CL_DEVICE_PARTITION_EQUALLY, 5, 0};
  EXPECT_EQ(clCreateSubDevices(whole, undivided, 0, nullptr, &count), CL_DEVICE_PARTITION_FAILED);
  cl_device_id parts[2];
  EXPECT_EQ(clCreateSubDevices(whole, counts, 1, parts, nullptr), CL_INVALID_VALUE);
  check(clCreateSubDevices(whole, counts, 2, parts, nullptr));
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, parts[0], CL_DEVICE_MAX_COMPUTE_UNITS), 4U);
  EXPECT_EQ(info<cl_device_id>(clGetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE), whole);

  const auto own = create(clCreateContext, nullptr, 2, std::array{parts[0], whole}.data(), nullptr, nullptr);
  const Queue on_part = create(clCreateCommandQueue, own, parts[0], 0);
  for (cl_device_id part : parts) check(clReleaseDevice(part));
  const char* source = "kernel void mark(global uchar* a) { a[get_global_id(0)] = 7; }";
  const auto program = create(clCreateProgramWithSource, own, 1, &source, nullptr);
  check(clBuildProgram(program, 1, &whole, "", nullptr, nullptr));
  EXPECT_EQ(info<cl_int>(clGetProgramBuildInfo, program.get(), parts[0], CL_PROGRAM_BUILD_STATUS), CL_BUILD_SUCCESS);
  const Kernel mark(program, "mark");
  const size_t size = 5000;
  const Memory buffer = create(clCreateBuffer, own, 0, size, nullptr);
  mark.set(0, buffer);
  check(clEnqueueNDRangeKernel(on_part, mark, 1, nullptr, &size, nullptr, NO_EVENTS));
  EXPECT_EQ(read_bytes(buffer, on_part), Bytes(size, 7));
}

}  // namespace
}  // namespace weft::test
