// What a team divides and what it does not. A member that was not sent a byte which it reads finds 0 there.
#include <gmock/gmock.h>

#include "support/text.h"
#include "teams.h"

namespace weft::test {
namespace {

using testing::HasSubstr;
using uint = unsigned;
using Ints = std::vector<int>;

constexpr int count = 3000;

/// A body that is both OpenCL C and C++. `i` is the work-item, and `n` the number of them.
struct Body {
  const char* text;
  void (*on_host)(const int* in, int* out, int i, int n);
};
#define BODY(...)                                                                                              \
  Body {                                                                                                       \
    #__VA_ARGS__, []([[maybe_unused]] const int* in, int* out, int i, [[maybe_unused]] int n) { __VA_ARGS__; } \
  }

/// Kernel `kN` has body N. The range is rounded up, so every body is behind a test.
void run_bodies(const std::vector<Body>& bodies) {
  std::string source;
  for (size_t k = 0; k < bodies.size(); ++k) {
    source += concat("kernel void k", k, "(global const int* in, global int* out, int n) {\n",
                     "  int i = get_global_id(0);\n  if (i >= n) return;\n  ", bodies[k].text, ";\n}\n");
  }
  const auto program = build(source);
  const Ints in = numbers(size_t{4} * count);
  for (size_t k = 0; k < bodies.size(); ++k) {
    Ints expected(in.size(), -1);
    const Buffer out(expected);
    Kernel(program, concat('k', k)).run({.global = {3072}, .local = {64}}, Buffer(in), out, count);
    for (int i = 0; i < count; ++i) bodies[k].on_host(in.data(), expected.data(), i, count);
    EXPECT_TRUE(out.read() == expected) << bodies[k].text;
  }
}

void expect_all(const std::vector<Body>& bodies, const std::string& verdict) {
  if (in_child()) return run_bodies(bodies);
  const Outcome child = rerun_on_separate_cpus();
  ASSERT_EQ(child.status, 0) << child;
  for (size_t k = 0; k < bodies.size(); ++k) {
    EXPECT_TRUE(child.errors.contains(concat("kernel k", k, ' ', verdict))) << bodies[k].text;
  }
}

constexpr const char* divided = "was divided among cpu0 (33%), cpu1 (33%), cpu2 (33%)";

// clang-format off
TEST(Division, EveryShareGetsTheBytesThatItReads) {
  expect_all({
      BODY(out[i] = in[n - 1 - i] + in[3 * i + 2]),
      BODY(out[i] = in[i / 7] + in[n + i % 7] + in[2 * n + (i - 1500) / 4] + in[3 * n + (i - 1500) % 100]),
      BODY(out[i] = in[i ^ 1536] + in[2 * n + (i | 600)]),
      BODY(out[i] = in[i & 1023] + in[n + (i & ~255)] + in[2 * n + (i & 0x555)]),
      BODY(out[i] = in[n + ((i - 2000) >> 1)] + in[2 * n + ((uint)(i - 2000) >> 21)]),
      BODY(out[i] = in[(unsigned char)(i + 200)] + in[n + (signed char)i] + in[2 * n + (short)(i * 30) / 16]),
      BODY(out[i] = in[(uint)i * 2654435761U % (uint)n]),
      BODY(out[i] = in[i > 0 ? i - 1 : n - 1] + in[i == n - 1 ? 0 : i + 1]),
      BODY(out[i] = (uint)(i - 1100) < (uint)n ? in[i - 1100] : in[3 * n + i]),
      BODY(out[i] = in[in[i] % n] + in[n + (int)((float)i * 0.5F)]),
      BODY(int s = 0; for (int k = i; k < 4 * n; k += 1000) s += in[k]; out[i] = s),
      BODY(int s = 0; for (int k = i + 50; k > i; k -= 7) s += in[k]; out[i] = s),
      BODY(int s = 0; for (uint k = i; k != 0; k /= 3) s += in[k]; out[i] = s),
      BODY(int s = 0, at = i; for (int k = 0; k < n / 1000; ++k, at += n) s += in[at]; out[i] = s),
      BODY(int k = i; while (k < 4 * n - 1 && in[k] % 50 != 0) ++k; out[i] = in[k]),
      BODY(int s = 0; for (int a = 0; a < 3; ++a) for (int b = a; b < 4; ++b) s += in[i + a * n - b + 3]; out[i] = s),
      BODY(int k = 0; switch (i % 3) { case 0: k = i; break; case 1: k = 2 * n; break; default: k = 4 * i; } out[i] = in[k]),
  }, divided);
}

TEST(Division, WritesThatStayApartAreDivided) {
  expect_all({
      BODY(out[n - 1 - i] = in[i]),
      BODY(out[i] += in[i]; out[n + i] = i),
      BODY(if (in[i] % 2 == 0) out[4 * i + 1] = i),
      BODY(for (int k = 0; k < n / 750; ++k) out[i * (n / 750) + k] = in[k] + i),
      BODY(for (int k = i * 4; k < (i + 1) * 4; ++k) out[k] = in[k]),
      BODY(if (i == 0) out[n] = 1; out[i] = 2),
  }, divided);
}

TEST(Division, WritesThatMayMeetAreNot) {
  expect_all({
      BODY(if (in[i] == in[77]) out[in[i] % n] = i),
      BODY(out[i * 7 % n] = i),
      BODY(for (int k = i; k < 4 * n; k += n) out[k] = in[k]),
      BODY(if (i % 2 == 0) out[i] = out[n - 1 - i] + 5),
  }, "ran whole on cpu0: work-groups of different shares may write and use the same bytes of argument 1 (out)");
}
// clang-format on

TEST(Division, IdsAndSizesAreThoseOfTheWholeRange) {
  const std::vector<Range> ranges{{{1000}, {48}, {7}},
                                  {{30}, {2}, {0}},
                                  {{20, 50}, {8, 3}, {1, 2}},
                                  {{70, 9}, {1, 1}, {0, 0}},
                                  {{5, 6, 7}, {5, 1, 1}, {0, 0, 3}}};
  if (!in_child()) {
    const Outcome child = rerun_on_separate_cpus();
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, testing::AllOf(HasSubstr("was divided"), testing::Not(HasSubstr("ran whole"))));
    return;
  }
  const Kernel ask(R"(kernel void ask(global int* out) {
    for (int d = 0; d < 3; ++d) {
      global int* at = out + (get_global_linear_id() * 3 + d) * 5;
      at[0] += get_global_id(d), at[1] = get_group_id(d), at[2] = get_local_size(d);
      at[3] = get_num_groups(d), at[4] = get_global_size(d);
    }
  })",
                   "-cl-std=CL3.0");
  for (Range range : ranges) {
    const size_t items = std::reduce(range.global.begin(), range.global.end(), size_t{1}, std::multiplies());
    const Buffer<int> out(15 * items);
    ask.run(range, out);
    range.global.resize(3, 1), range.local.resize(3, 1), range.offset.resize(3, 0);
    Ints expected;
    for (size_t item = 0; item < items; ++item) {
      for (size_t d = 0, rest = item; d < 3; rest /= range.global[d++]) {
        const size_t size = range.global[d], local = range.local[d], at = rest % size;
        for (const size_t answer : {at + range.offset[d], at / local, std::min(local, size - at / local * local),
                                    (size + local - 1) / local, size}) {
          expected.push_back(static_cast<int>(answer));
        }
      }
    }
    EXPECT_TRUE(out.read() == expected) << items;
  }
}

TEST(Division, TransposeIsCutAlongTheDimensionThatKeepsItsWritesApart) {
  if (!in_child()) {
    const Outcome child = rerun_on_separate_cpus();
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, HasSubstr("kernel flip was divided"));
    return;
  }
  constexpr int width = 500, height = 390;
  const Ints in = numbers(size_t{width} * height);
  const Buffer<int> out(in.size());
  Kernel(R"(kernel void flip(global const int* in, global int* out, int w, int h) {
    local int tile[16][16];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (left + x < w && top + y < h) tile[y][x] = in[(top + y) * w + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < w && top + x < h) out[(left + y) * h + top + x] = tile[x][y];
  })")
      .run({.global = {512, 400}, .local = {16, 16}}, Buffer(in), out, width, height);
  Ints expected(in.size());
  for (size_t i = 0; i < in.size(); ++i) expected[i % width * height + i / width] = in[i];
  EXPECT_TRUE(out.read() == expected);
}

TEST(Division, KernelThatIgnoresItsGroupsIsCutWhereTilesEnd) {
  if (!in_child()) {
    const Outcome child = rerun_on_separate_cpus();
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, testing::AllOf(HasSubstr("kernel blind was divided among cpu0 (38%)"),
                                             HasSubstr("kernel aware was divided among cpu0 (25%)")));
    return;
  }
  const auto program = build(R"(kernel void blind(global int* a) { a[get_global_id(0)] += get_global_id(0); }
                                kernel void aware(global int* a) { a[get_global_id(0)] += get_local_id(0); })");
  const Buffer<int> a(1024);
  for (const char* name : {"blind", "aware"}) Kernel(program, name).run({.global = {1000}, .local = {250}}, a);
  Ints expected(1024);
  for (int i = 0; i < 1000; ++i) expected[i] = i + i % 250;
  EXPECT_EQ(a.read(), expected);
}

TEST(Division, SaysWhyAKernelRunsWhole) {
  if (!in_child()) {
    const Outcome child = rerun_on_separate_cpus();
    ASSERT_EQ(child.status, 0) << child;
    for (const char* line : {"count ran whole on cpu0: it uses atomic or volatile accesses to global memory",
                             "keep ran whole on cpu0: it uses program-scope variables",
                             "point ran whole on cpu0: it uses the address of a buffer as data",
                             "follow ran whole on cpu0: it follows a pointer that it finds in memory",
                             "speak ran whole on cpu0: it calls printf",
                             "twice ran whole on cpu0: an argument points to shared virtual memory",
                             "twice ran whole on cpu0: work-groups of different shares may write",
                             "twice ran whole on cpu0: it has only one work-group"}) {
      EXPECT_THAT(child.errors, HasSubstr(line));
    }
    return;
  }
  const auto program = build(R"(
    global int kept[1024];
    kernel void count(global int* a) { atomic_inc(a); }
    kernel void keep(global int* a) { a[get_global_id(0)] = ++kept[get_global_id(0)]; }
    kernel void point(global int* a, global ulong* p) { p[get_global_id(0)] = (ulong)(a + get_global_id(0)); }
    kernel void follow(global int* a, global ulong* p) { *(global int*)p[get_global_id(0)] += a[0] < 0 ? 0 : 10; }
    kernel void speak(global int* a) { if (a[get_global_id(0)] < 0) printf("negative"); }
    kernel void twice(global int* a, global int* b) { a[2 * get_global_id(0)] = 2 * b[1023 - 2 * get_global_id(0)]; }
  )",
                             "-cl-std=CL3.0");
  const Range range{.global = {1024}, .local = {64}}, half{.global = {512}, .local = {64}};
  const Buffer<int> a(1024);
  const Buffer<cl_ulong> pointers(1024);
  Kernel(program, "count").run(range, a);
  EXPECT_EQ(a.read()[0], 1024);
  for (int i = 0; i < 2; ++i) Kernel(program, "keep").run(range, a);
  Kernel(program, "point").run(range, a, pointers);
  Kernel(program, "follow").run(range, a, pointers);
  Kernel(program, "speak").run(range, a);
  EXPECT_EQ(a.read(), Ints(1024, 12));

  const Kernel twice(program, "twice");
  twice.run(half, a, a);
  twice.run({.global = {64}, .local = {64}}, a, a);
  Ints expected(1024, 12);
  for (size_t i = 0; i < expected.size(); i += 2) expected[i] = 24;
  EXPECT_EQ(a.read(), expected);
  auto* shared = static_cast<int*>(clSVMAlloc(context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 4096, 0));
  check(clSetKernelArgSVMPointer(twice, 0, shared));
  twice.run(half);
  EXPECT_EQ(shared[1022], 24);
  clSVMFree(context(), shared);
}

TEST(Division, ImagesAreDividedByRows) {
  if (!in_child()) {
    const Outcome child = rerun_on_separate_cpus();
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, HasSubstr("kernel mirror was divided"));
    return;
  }
  constexpr size_t width = 10, height = 400;
  Ints pixels = numbers(width * height), expected(pixels.rbegin(), pixels.rend());
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const auto in = create(clCreateImage2D, context(), CL_MEM_COPY_HOST_PTR, &format, width, height, 0, pixels.data());
  const auto out = create(clCreateImage2D, context(), 0, &format, width, height, 0, nullptr);
  Kernel(R"(kernel void mirror(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(out, at, read_imagei(in, get_image_dim(in) - 1 - at));
  })")
      .run({.global = {width, height}}, in, out);
  const std::array<size_t, 3> origin{}, region{width, height, 1};
  check(clEnqueueReadImage(queue(), out, CL_TRUE, origin.data(), region.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr));
  EXPECT_TRUE(pixels == expected);
}

}  // namespace
}  // namespace weft::test
