// Which variant of a kernel runs a launch.
#include <gmock/gmock.h>

#include <cfenv>
#include <cstdio>
#include <ctime>
#include <sstream>

#include "support/opencl.h"
#include "support/process.h"

namespace weft {
namespace {

constexpr size_t work_items = 1 << 15;

size_t occurrences(const std::string& text, const std::string& part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

/// The plans whose trials the log gives the verdict of.
std::vector<std::string> challengers_in(const std::string& log) {
  std::vector<std::string> plans;
  std::istringstream words(log);
  for (std::string previous, word; words >> word; previous = word) {
    if (word == "beats" || word == "loses") plans.push_back(previous);
  }
  return plans;
}

TEST(Variant, ArgumentsThatAlwaysChangeCompileABoundedNumber) {
  constexpr int launches = 60;
  if (test::in_child()) {
    const test::Kernel add("kernel void add(global int* a, int b) { a[get_global_id(0)] += b + get_local_size(0); }",
                           "-weft-specialise");
    const test::Buffer<int> sums(launches, 0);
    int expected = 0;
    for (int i = 1; i <= launches; ++i) {
      add.run({{static_cast<size_t>(i)}, {static_cast<size_t>(i)}}, sums, 7 * i);
      expected += 8 * i;
    }
    EXPECT_EQ(sums.read()[0], expected);
    return;
  }
  const test::Outcome child = test::rerun({{"WEFT_LOG", "1"}, {"WEFT_CACHE_DIR", "off"}});
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(occurrences(child.errors, "compiled add"), testing::AllOf(testing::Ge(1), testing::Le(launches / 3)));
}

TEST(Variant, FirstOneServesALaterProcessWithOtherArguments) {
  if (test::in_child()) {
    const int by = std::atoi(std::getenv("AMOUNT"));
    const test::Buffer<int> values(work_items * by, 1);
    // With a barrier, no variant is compiled ahead of the launch, which would make this a matter of timing.
    test::Kernel("kernel void raise(global int* a, int by) { barrier(0), a[get_global_id(0)] += by; }")
        .run({{values.size()}}, values, by);
    EXPECT_EQ(values.read(), std::vector(values.size(), 1 + by));
    return;
  }
  if (test::device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  ASSERT_EQ(test::rerun({{"AMOUNT", "2"}}).status, 0);
  const test::Outcome later = test::rerun({{"AMOUNT", "3"}, {"WEFT_LOG", "1"}});
  ASSERT_EQ(later.status, 0) << later;
  EXPECT_THAT(later.errors, testing::HasSubstr("loaded raise"));
}

TEST(Variant, LongLaunchAfterBriefOnesRunsEveryWorkItemOnce) {
  const test::Kernel spin(R"(kernel void spin(global uint* values, global const int* turns) {
    uint value = values[get_global_id(0)];
    for (int i = 0; i < *turns; i++) value = 3 * value + 1;
    values[get_global_id(0)] = value;
  })");
  const test::Buffer<unsigned> values(1000, 0);
  unsigned expected = 0;
  for (const int turns : {1, 1, 1, 1, 20000, 1}) {
    spin.run({{values.size()}}, values, test::Buffer<int>{turns});
    for (int i = 0; i < turns; ++i) expected = 3 * expected + 1;
  }
  EXPECT_EQ(values.read(), std::vector(values.size(), expected));
}

/// Launches with a trip count of 1 and then with a large one, whose enqueue must leave the work to another thread.
void expect_prompt_enqueue(const test::Kernel& kernel, const std::function<void(unsigned)>& set_trip_count) {
  const auto get_thread_seconds = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  set_trip_count(1);
  for (int launch = 0; launch < 10; ++launch) kernel.run({{1}});
  set_trip_count(200'000'000);
  const double start = get_thread_seconds();
  test::check(kernel.enqueue({{1}}));
  EXPECT_LT(get_thread_seconds() - start, 0.05);
  test::check(clFinish(test::queue()));
}

TEST(Variant, EnqueueDoesNotRunALoopWhoseArgumentHasGrown) {
  const test::Buffer<unsigned> value{3};
  const test::Kernel by_integer(
      "kernel void k(global uint* a, uint n) { uint x = *a; for (uint i = 0; i < n; i++) x = x * x + i; *a = x; }");
  by_integer.set(0, value);
  expect_prompt_enqueue(by_integer, [&](unsigned count) { by_integer.set(1, count); });
  const test::Kernel by_float(
      "kernel void k(global uint* a, float n) { uint x = *a; for (uint i = 0; i < n; i++) x = x * x + i; *a = x; }");
  by_float.set(0, value);
  expect_prompt_enqueue(by_float, [&](unsigned count) { by_float.set(1, static_cast<float>(count)); });
}

TEST(Variant, EnqueueDoesNotRunALoopWhoseTripCountIsInMemory) {
  const test::Buffer<unsigned> values(2);
  const test::Kernel kernel(
      "kernel void k(global uint* a) { uint x = *a; for (uint i = 0; i < a[1]; i++) x = x * x + i; *a = x; }");
  kernel.set(0, values);
  expect_prompt_enqueue(kernel, [&](unsigned count) { values.write({3, count}); });
}

TEST(Variant, EnqueueDoesNotRunALongLoopThatEarlierLaunchesSkipped) {
  const test::Buffer<unsigned> values(2);
  const test::Kernel kernel(R"(kernel void k(global uint* a) {
    uint x = *a;
    if (a[1] > 1) for (uint i = 0; i < 200000000; i++) x = x * x + i;
    *a = x;
  })");
  kernel.set(0, values);
  expect_prompt_enqueue(kernel, [&](unsigned count) { values.write({3, count}); });
}

TEST(Variant, BuffersThatBeginToAliasGetTheirOwn) {
  const test::Kernel twice(R"(kernel void twice(global int* a, global const int* b) {
    size_t i = get_global_id(0);
    a[i] += b[i];
    a[i] += b[i];
  })",
                           "-weft-specialise");
  const test::Buffer<int> a(work_items, 1), b(work_items, 10);
  twice.run({{work_items}}, a, b);
  EXPECT_EQ(a.read(), std::vector(work_items, 21));
  twice.run({{work_items}}, a, a);
  EXPECT_EQ(a.read(), std::vector(work_items, 84));
}

TEST(Variant, ResultsStayTheSameWhileAHotKernelIsTuned) {
  const test::Kernel series(R"(kernel void series(global float* out, int terms) {
    float x = get_global_id(0) * 1e-4f, sum = 0;
    for (int k = 1; k <= terms; k++) sum += sin(k * x) / k;
    out[get_global_id(0)] = sum;
  })");
  const test::Buffer<float> out(work_items);
  series.run({{work_items}}, out, 20);
  const std::vector<float> first = out.read();
  for (int launch = 0; launch < 300; ++launch) {
    series.run({{work_items}}, out, 20);
    ASSERT_EQ(out.read(), first) << "launch " << launch;
  }
}

TEST(Variant, LongLaunchesRunEveryWorkItemOnceWhilePlansAreTried) {
  const test::Kernel stir(R"(kernel void stir(global uint* values) {
    uint value = values[get_global_id(0)];
    for (int i = 0; i < 4000; i++) value = value * value + (value >> 7) + i;
    values[get_global_id(0)] = value;
  })");
  const test::Buffer<unsigned> values(4 * work_items, 1);
  unsigned expected = 1;
  for (int launch = 0; launch < 60; ++launch) {
    stir.run({{values.size()}}, values);
    for (unsigned i = 0; i < 4000; ++i) expected = expected * expected + (expected >> 7) + i;
  }
  EXPECT_EQ(values.read(), std::vector(values.size(), expected));
}

TEST(Variant, LaterProcessDoesNotRepeatATrial) {
  if (test::in_child()) {
    const char* log = std::getenv("LOG_FILE");
    ASSERT_NE(std::freopen(log, "w", stderr), nullptr);
    const test::Kernel square(R"(kernel void square(global int* out, global const int* in) {
      int x = get_global_id(0), y = get_global_id(1), sum = 0;
      for (int i = 0; i < 512; i++) sum += in[512 * y + i] * in[512 * i + x];
      out[512 * y + x] = sum;
    })");
    const test::Buffer<int> out(512 * 512), in(512 * 512, 1);
    for (int launch = 0; launch < 1000 && challengers_in(test::read_file(log)).size() < 3; ++launch) {
      square.run({{512, 512}}, out, in);
      ASSERT_EQ(out.read().back(), 512);
      std::fflush(stderr);
    }
    return;
  }
  if (test::device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  const test::ScratchFolder scratch;
  const std::filesystem::path log = scratch.path() / "log";
  const test::Environment settings{{"WEFT_LOG", "1"}, {"WEFT_CACHE_DIR", scratch.path() / "cache"}, {"LOG_FILE", log}};
  ASSERT_EQ(test::rerun(settings).status, 0);
  std::vector<std::string> judged = challengers_in(test::read_file(log));
  ASSERT_GE(judged.size(), 2);
  judged.pop_back();  // The process may have ended before it stored the last verdict.
  ASSERT_EQ(test::rerun(settings).status, 0);
  EXPECT_THAT(challengers_in(test::read_file(log)), testing::Each(testing::Not(testing::AnyOfArray(judged))));
}

TEST(Variant, CountedLoopWithAnAtomicIsNotTakenForALock) {
  if (test::in_child()) {
    const test::Buffer<int> counters(2, 0);
    test::Kernel(R"(kernel void tally(global int* counters, int turns) {
      if (get_global_id(0) == 0) return;
      for (int i = 0; i < turns; i++) {
        const int key = get_global_id(0) + i;
        if (key % 2) continue;
        if (key < 0) break;
        if (atomic_inc(&counters[0]) == 0) counters[1] = 1;
      }
    })")
        .run({{work_items}, {1}}, counters, 4);
    EXPECT_EQ(counters.read(), (std::vector<int>{2 * (work_items - 1), 1}));
    return;
  }
  if (test::device_info<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  const test::Outcome child = test::rerun({{"WEFT_LOG", "1"}, {"WEFT_CACHE_DIR", "off"}});
  ASSERT_EQ(child.status, 0) << child;
  EXPECT_THAT(child.errors, testing::ContainsRegex(R"(compiled tally for the CPU \(lanes=(4|8|16|32|64))"));
}

TEST(Variant, ApplicationsRoundingModeIsIgnoredAndKept) {
  const test::Kernel add("kernel void add(global float* x, float tiny) { x[get_global_id(0)] += tiny; }");
  const test::Buffer<float> x(4, 1.0F);
  std::fesetround(FE_UPWARD);
  for (int launch = 0; launch < 20; ++launch) add.run({{4}}, x, 1e-10F);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(x.read(), std::vector(4, 1.0F));
}

}  // namespace
}  // namespace weft
