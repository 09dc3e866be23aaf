#include <regex>

#include "tools/tool.h"

namespace weft::test {
namespace {

const std::filesystem::path source_folder = WEFT_SOURCE_DIR;

std::string kernels(const std::string& name) { return read_file(source_folder / "tests/tools/kernels" / name); }

json findings_of(const Outcome& outcome) { return json::parse(outcome.output).at("findings"); }

Owned<cl_mem> counting_buffer(cl_mem_flags flags, size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return create(clCreateBuffer, context(), flags | CL_MEM_COPY_HOST_PTR, count * sizeof(int), values.data());
}

Owned<cl_mem> image(cl_mem_flags flags) {
  const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
  return create(clCreateImage2D, context(), flags, &format, 8, 8, 0, nullptr);
}

void run_every_kernel(const std::string& source, const std::string& options) {
  const Owned<cl_program> program = build(source, options);
  std::istringstream names(info<std::string>(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(names, name, ';');) {
    Kernel(program, name)
        .run({.global = {128}, .local = {64}}, counting_buffer(CL_MEM_READ_ONLY, 128), counting_buffer(0, 128),
             counting_buffer(CL_MEM_WRITE_ONLY, 128), counting_buffer(CL_MEM_READ_ONLY, 16), Local{64 * sizeof(int)},
             image(CL_MEM_READ_ONLY), image(CL_MEM_WRITE_ONLY));
  }
}

/// The kinds of the findings other than leaks, since the tests' own context is never released.
Words kinds_found(const Words& options = {}) {
  Words command{"check", "--json", "--ignore", "leak"};
  command.append_range(options);
  const Outcome outcome = rerun_under(command);
  EXPECT_THAT(outcome.errors, HasSubstr("[  PASSED  ] 1 test"));
  Words kinds;
  for (const json& finding : findings_of(outcome)) kinds.push_back(finding["kind"]);
  EXPECT_EQ(outcome.status, kinds.empty() ? 0 : 1) << outcome;
  return kinds;
}

TEST(Check, FindsEachPlantedFaultOnItsLineAndNothingElse) {
  const std::string source = kernels("faults.cl");
  if (in_child()) return run_every_kernel(source, "-w");
  std::set<std::tuple<int, std::string, std::string>> planted, found;
  const std::regex comment(R"(;  // ([a-z-]+) ?(\w*)$)");
  std::istringstream lines(source);
  int number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    if (std::smatch match; std::regex_search(line, match, comment)) planted.emplace(number, match[1], match[2]);
  }
  const Outcome outcome = rerun_under({"check", "--json", "--ignore", "leak"});
  ASSERT_EQ(outcome.status, 1) << outcome;
  for (const json& finding : findings_of(outcome))
    found.emplace(finding["place"]["line"], finding["kind"], finding["object"]);
  EXPECT_GE(planted.size(), 40);
  EXPECT_THAT(found, testing::ContainerEq(planted));
}

TEST(Check, FindsNothingInKernelsThatComeClose) {
  if (in_child()) return run_every_kernel(kernels("sound.cl"), "-cl-std=CL3.0");
  EXPECT_EQ(kinds_found(), Words{});
}

TEST(Check, FindsNothingInTheExamples) {
  for (const auto& example : std::filesystem::directory_iterator(build_folder() / "examples/bin")) {
    const Outcome outcome = run_weft({"check", example.path()});
    EXPECT_EQ(outcome.status, 0) << example << outcome;
    EXPECT_EQ(outcome.errors, "weft check: no faults found\n");
  }
}

TEST(Check, FindsNothingInTheYardstickAndKeepsItsResults) {
  const Outcome outcome = run_process({source_folder / "bench/check-speed", "--untimed"});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Check, FindsNothingInGeneratedKernelsAndKeepsTheirResults) {
  const Outcome outcome = run_weft({"check", build_folder() / "bin/generated_kernels", "0", "4", "--plans", "0"});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Check, ReportNamesEverythingAndFoldsRepeats) {
  if (in_child()) {
    const Kernel kernel(R"(kernel void shift(global float* data) {
                             data[get_global_id(1) * 10 + get_global_id(0)] = 1;
                           })");
    for (int i = 0; i < 3; ++i) kernel.run({.global = {4, 1}, .offset = {6, 2}}, Buffer<float>(29));
    return;
  }
  const Outcome outcome = rerun_under({"check", "--ignore", "leak"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.errors,
            "<source>:2:77: out-of-bounds in kernel shift: work-item (9, 2) writes 4 bytes at offset 116 of global "
            "argument 'data', which has 116 bytes\n"
            "     2 | data[get_global_id(1) * 10 + get_global_id(0)] = 1;\n"
            "weft check: 1 fault\n"
            "         3 x out-of-bounds in kernel shift, line 2\n");
}

TEST(Check, BadAccessIsSkipped) {
  if (!in_child()) {
    EXPECT_EQ(kinds_found(), (Words{"out-of-bounds", "out-of-bounds"}));
    return;
  }
  const Buffer<int> whole(64, 7);
  const cl_buffer_region region{0, 2 * sizeof(int)};
  const auto part = create(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  Kernel("kernel void k(global int* a) { a[2] = 1; a[0] = a[3]; }").run({.global = {1}}, part);
  EXPECT_THAT(whole.read(), testing::Contains(7).Times(63));
  EXPECT_EQ(whole.read()[0], 0);
}

void race_through_two_arguments() {
  const Buffer<int> data(65);
  Kernel("kernel void k(global const int* a, global int* b) { b[get_global_id(0)] = a[get_global_id(0) + 1]; }")
      .run({.global = {64}}, data, data);
}

TEST(Check, FindsARaceThroughTwoArguments) {
  if (in_child()) return race_through_two_arguments();
  EXPECT_THAT(kinds_found(), testing::AllOf(Not(testing::IsEmpty()), testing::Each("data-race")));
}

TEST(Check, QuickLeavesRacesOut) {
  if (in_child()) return race_through_two_arguments();
  EXPECT_EQ(kinds_found({"--quick"}), Words{});
}

TEST(Check, FollowsAPointerStoredInSharedMemory) {
  if (!in_child()) {
    EXPECT_EQ(kinds_found(), Words{"out-of-bounds"});
    return;
  }
  auto** list = static_cast<void**>(clSVMAlloc(context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(void*), 0));
  *list = clSVMAlloc(context(), 0, 8 * sizeof(int), 0);
  const Kernel kernel("kernel void k(global int* global* list) { list[0][get_global_id(0)] = 1; }", "-cl-std=CL3.0");
  check(clSetKernelArgSVMPointer(kernel, 0, static_cast<void*>(list)));
  kernel.run({.global = {9}});
}

TEST(Check, GivesTheReasonForAnErrorCode) {
  if (in_child()) return void(Kernel("kernel void k(int n) {}").enqueue({.global = {1}}));
  const Outcome outcome = rerun_under({"check", "--ignore", "leak"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.errors,
      HasSubstr("clEnqueueNDRangeKernel failed with CL_INVALID_KERNEL_ARGS: argument 0 of kernel k is not set"));
}

TEST(Check, FindsUseAfterRelease) {
  if (!in_child()) {
    EXPECT_EQ(kinds_found(), Words(3, "use-after-release"));
    return;
  }
  cl_mem buffer = Buffer<int>(4).get();
  const Buffer<int> newer(4);
  cl_kernel kernel = Kernel("kernel void k(int n) {}").get();
  int value = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof value, &value), CL_INVALID_KERNEL);
}

TEST(Check, FindsABufferThatIsUsedWhileMapped) {
  if (!in_child()) {
    EXPECT_EQ(kinds_found(), Words(2, "used-while-mapped"));
    return;
  }
  const Buffer<int> from(4), to(4);
  const Kernel copy("kernel void k(global const int* from, global int* to) { *to = *from; }");
  const auto map = [](cl_mem buffer, cl_map_flags flags) {
    return clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, 0, 4, 0, nullptr, nullptr, nullptr);
  };
  map(from, CL_MAP_READ);
  copy.run({.global = {1}}, from, to);
  void* pointer = map(to, CL_MAP_WRITE);
  copy.run({.global = {1}}, from, to);
  to.read();
  check(clEnqueueUnmapMemObject(queue(), to, pointer, 0, nullptr, nullptr));
  to.write({1});
}

TEST(Check, FindsLeaks) {
  if (in_child()) {
    for (const size_t size : {100, 100, 200}) clCreateBuffer(context(), 0, size, nullptr, nullptr);
    const Buffer<char> released(300);
    return;
  }
  const Outcome outcome = rerun_under({"check"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("2 x leak: a buffer of 100 bytes was never released"));
  EXPECT_THAT(outcome.errors, HasSubstr("1 x leak: a buffer of 200 bytes"));
  EXPECT_THAT(outcome.errors, Not(HasSubstr("300 bytes")));
}

TEST(Check, OffersTheCpuToAProgramThatWantsAGpu) {
  if (in_child()) {
    cl_device_id found = nullptr;
    return check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 1, &found, nullptr));
  }
  EXPECT_EQ(kinds_found(), Words{});
}

TEST(Check, ShowsWhyAKernelDidNotBuild) {
  if (in_child()) return void(try_build("kernel void k() { missing = 1; }"));
  const Outcome outcome = rerun_under({"check", "--ignore", "leak"});
  EXPECT_THAT(outcome.errors, HasSubstr("CL_BUILD_PROGRAM_FAILURE"));
  EXPECT_THAT(outcome.errors, HasSubstr("undeclared identifier 'missing'"));
}

}  // namespace
}  // namespace weft::test
