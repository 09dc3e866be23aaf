// Code for AArch64 from `weft compile`, run under qemu.
#include <bit>

#include "compiler/facts.h"
#include "support/text.h"
#include "tools/tool.h"

namespace weft::test {
namespace {

constexpr uint32_t count = 64 * 15, group = 64;
using Numbers = std::array<uint32_t, count>;

/// All that a launch reads and writes, at `address` in the emulated process.
struct Image {
  static constexpr uint64_t address = uint64_t{1} << 33;

  compiler::LaunchHeader header{
      .global = {count, 1, 1}, .local = {group, 1, 1}, .groups = {count / group, 1, 1}, .dimensions = 1};
  std::array<uint64_t, 2> arguments{address + offsetof(Image, in), address + offsetof(Image, out)};
  compiler::Box box{{0, 0, 0}, {count, 1, 1}};
  alignas(128) Numbers in{};
  alignas(128) Numbers out{};
};

struct Case {
  const char* name;
  const char* body;  // Has in, out, i, the local id l, and x, which is in[i].
  uint32_t (*expected)(const Numbers& in, uint32_t i);
};

uint32_t sum(const Numbers& in, uint32_t first, uint32_t length) {
  return std::accumulate(in.begin() + first, in.begin() + first + length, 0U);
}

const Case cases[]{
    {"Integers", "out[i] = rotate(x, i) + mul_hi(x, x) + popcount(x) + x / (i + 1) + add_sat((uchar)x, (uchar)i);",
     [](const Numbers& in, uint32_t i) -> uint32_t {
       const uint32_t x = in[i];
       return std::rotl(x, i % 32) + (uint64_t{x} * x >> 32) + std::popcount(x) + x / (i + 1) +
              std::min(x % 256 + i % 256, 255U);
     }},
    {"Reals",
     "out[i] = as_uint(fma((float)x, 0.3f, rint(i * 0.25f))) + (uint)sqrt((double)x) + convert_uchar_sat(x * 1e-7f);",
     [](const Numbers& in, uint32_t i) {
       const auto x = static_cast<float>(in[i]);
       return std::bit_cast<uint32_t>(std::fma(x, 0.3F, std::rint(i * 0.25F))) +
              static_cast<uint32_t>(std::sqrt(in[i])) + static_cast<uint32_t>(std::min(x * 1e-7F, 255.0F));
     }},
    {"Maths",
     "out[i] = rint(log2(exp2((float)(x % 50))) + 10 * (sin((float)x) * sin((float)x) + cos((float)x) * "
     "cos((float)x)));",
     [](const Numbers& in, uint32_t i) { return in[i] % 50 + 10; }},
    {"DivergentLoop",
     "if (i % 3 == 0) return; uint n = 0; for (x %= 999; x > 1; ++n) x = x % 2 ? 3 * x + 1 : x / 2; out[i] = n;",
     [](const Numbers& in, uint32_t i) {
       uint32_t steps = 0;
       for (uint32_t x = in[i] % 999; x > 1; ++steps) x = x % 2 != 0 ? 3 * x + 1 : x / 2;
       return i % 3 == 0 ? 0 : steps;
     }},
    {"Accesses", "out[959 - i] = in[x % 960] + in[max((int)i - 1, 0)] + (i < 320 ? vload3(i, in).y : 0);",
     [](const Numbers& in, uint32_t place) {
       const uint32_t i = count - 1 - place;
       return in[in[i] % count] + in[std::max(i, 1U) - 1] + (i < 320 ? in[3 * i + 1] : 0);
     }},
    {"PrivateArray", "uint own[40] = {0}; for (uint k = 0; k < 9; ++k) own[(x + k) % 40] = k; out[i] = own[i % 40];",
     [](const Numbers& in, uint32_t i) {
       const uint32_t k = (i + 40 - in[i] % 40) % 40;
       return k < 9 ? k : 0;
     }},
    {"Barriers",
     "local uint sums[64]; sums[l] = x;"
     "for (uint n = 32; n > 0; n /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < n) sums[l] += sums[l + n]; }"
     "barrier(CLK_LOCAL_MEM_FENCE); out[i] = sums[0] - x;",
     [](const Numbers& in, uint32_t i) { return sum(in, i - i % group, group) - in[i]; }},
    {"Collectives", "out[i] = sub_group_reduce_add(x) ^ work_group_scan_exclusive_add(x);",
     [](const Numbers& in, uint32_t i) { return sum(in, i - i % 16, 16) ^ sum(in, i - i % group, i % group); }},
    {"Atomics", "atomic_inc(out + x % 7);",
     [](const Numbers& in, uint32_t i) -> uint32_t {
       return std::ranges::count(in, i, [](uint32_t x) { return x % 7; });
     }},
};

class Neon : public testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(, Neon, testing::ValuesIn(cases), [](const auto& each) { return each.param.name; });

TEST_P(Neon, CodeGivesTheResultsOfPlainCxx) {
  const ScratchFile file("run.cl", concat("kernel void run(global const uint* in, global uint* out) {"
                                          "uint i = get_global_id(0), l = get_local_id(0), x = in[i];",
                                          GetParam().body, "}"));
  const std::string assembly = file.beside("run.s"), program = file.beside("run"), input = file.beside("input");
  const Outcome compiled = run_weft({"compile", file.path, "-cl-std=CL3.0", "--emit", "asm", "--arch", "neoverse-n1",
                                     "--global", concat(count), "--local", concat(group), "-o", assembly});
  ASSERT_EQ(compiled.status, 0) << compiled;
  EXPECT_THAT(read_file(assembly), HasSubstr(".4s"));
  const Outcome linked = run_process({"clang-22", "--target=aarch64-linux-gnu", "-mcpu=neoverse-n1", "-ffreestanding",
                                      "-nostdlib", "-static", "-fuse-ld=lld", concat("-DADDRESS=", Image::address),
                                      concat("-DSIZE=", sizeof(Image)), concat("-DBOX=", offsetof(Image, box)),
                                      WEFT_SOURCE_DIR "/tests/tools/neon_start.c", assembly, "-o", program});
  ASSERT_EQ(linked.status, 0) << linked;

  Image image;
  std::ranges::generate(image.in, std::mt19937());
  write_file(input, {reinterpret_cast<const char*>(&image), sizeof image});
  const Outcome ran = run_process({"sh", "-c", R"(exec qemu-aarch64 -cpu neoverse-n1 "$0" < "$1")", program, input});
  ASSERT_EQ(ran.status, 0) << ran.errors;

  Numbers expected{};
  for (uint32_t i = 0; i < count; ++i) expected[i] = GetParam().expected(image.in, i);
  ran.output.copy(reinterpret_cast<char*>(&image), sizeof image);
  EXPECT_THAT(image.out, testing::ElementsAreArray(expected));
}

}  // namespace
}  // namespace weft::test
