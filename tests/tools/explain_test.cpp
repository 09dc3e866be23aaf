#include "tools/tool.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

const std::string products = WEFT_SOURCE_DIR "/tests/tools/kernels/fpga_products.cl";

json explain(const std::string& path, Words options = {}) {
  options.insert(options.begin(), {"explain", "--json", path});
  const Outcome outcome = run_weft(options);
  EXPECT_EQ(outcome.errors, "");
  return json::parse(outcome.output)["kernels"][0];
}

/// The report on the last pipelined loop.
json main_loop(const json& kernel) {
  json found;
  for (const json& loop : kernel["loops"]) {
    if (loop["status"] == "pipelined") found = loop;
  }
  return found;
}

/// "limit II" for a kernel with this body.
std::string bound_of(const std::string& body, const Words& options = {}) {
  const ScratchFile file("k.cl", "kernel void k(global float* g, int n) {\n" + body + "\n}");
  const json loop = main_loop(explain(file.path, options));
  return loop.value("limit", "") + ' ' + loop["least_interval"].dump();
}

TEST(Explain, ClassifiesEachLine) {
  const std::string source = R"(
      kernel void k(global const float* in, global const int* index, global float4* out, int n) {
        const int i = get_global_id(0);
        if (i >= n) return;
        float sum = in[i];
        sum += in[n];
        sum += in[8 * i];
        sum += in[i * n];
        sum += in[index[i]];
        if (sum > 3)
          out[i] = sin(sum);
        while (sum < 100) sum = sum * sum + 1;
        if (n > 7)
          out[i + n] = sum;
      })";
  const ScratchFile file("k.cl", source);
  const json kernel = explain(file.path);
  EXPECT_THAT(kernel.value("plan", ""), HasSubstr("lanes="));
  const auto kinds_at = [&](const std::string& text) {
    Words kinds;
    for (const json& remark : kernel["remarks"]) {
      if (remark["place"]["line"] != line_with(source, text)) continue;
      kinds.push_back(remark.value("kind", "") + (remark.value("advice", "").empty() ? "" : ", with advice"));
    }
    return kinds;
  };
  EXPECT_THAT(kinds_at("i >= n"), ElementsAre("divergent-branch"));
  EXPECT_THAT(kinds_at("in[i]"), ElementsAre("contiguous"));
  EXPECT_THAT(kinds_at("in[n]"), ElementsAre("uniform"));
  EXPECT_THAT(kinds_at("8 * i"), ElementsAre("strided, with advice"));
  EXPECT_THAT(kinds_at("i * n"), ElementsAre("strided, with advice"));
  EXPECT_THAT(kinds_at("index[i]"), testing::UnorderedElementsAre("contiguous", "gathered, with advice"));
  EXPECT_THAT(kinds_at("sum > 3"), ElementsAre("divergent-branch, with advice"));
  EXPECT_THAT(kinds_at("sin("), ElementsAre("contiguous"));
  EXPECT_THAT(kinds_at("while"), testing::Contains("divergent-loop, with advice"));
  EXPECT_THAT(kinds_at("n > 7"), ElementsAre());
}

TEST(Explain, TellsThreeMatrixProductsApart) {
  // A read that streams takes a cycle, and one that jumps 8.
  const json naive = main_loop(explain(products, {"--kernel", "naive"}));
  EXPECT_EQ(naive["least_interval"], 1 + 8);
  EXPECT_THAT(naive.value("verdict", ""), HasSubstr("global memory, most of all by b"));
  EXPECT_THAT(naive.value("verdict", ""), HasSubstr("requested II of 1 cannot be met"));
  EXPECT_EQ(naive["dependences"][0]["name"], "sum");

  const json buffered = main_loop(explain(products, {"--kernel", "buffered"}));
  EXPECT_EQ(buffered["least_interval"], 16 / 2);
  EXPECT_EQ(buffered["limit"], "ports");

  const json partitioned = main_loop(explain(products, {"--kernel", "partitioned"}));
  EXPECT_EQ(partitioned["least_interval"], 1);
  EXPECT_EQ(partitioned["accesses"][0]["reads"], 16);
}

TEST(Explain, TextCallsTheLoopReportAnEstimateAndStatesItsTable) {
  EXPECT_THAT(run_weft({"explain", products}).output,
              testing::AllOf(HasSubstr("(an estimate)"), HasSubstr("II >= 9"), HasSubstr("float-add=4"),
                             HasSubstr("chip-ports=2")));
  EXPECT_THAT(run_weft({"explain", products, "--model", "speed=9"}).errors, HasSubstr("the names are chip-ports"));
}

TEST(Explain, DependenceIsLatencyOverDistance) {
  const std::string sum = "float s = 0; for (int i = 0; i < n; i++) s += g[i]; *g = s;";
  EXPECT_EQ(bound_of(sum), "dependence 4");
  EXPECT_EQ(bound_of(sum, {"--model", "float-add=7"}), "dependence 7");
  EXPECT_EQ(bound_of("float s[3] = {0};\nfor (int i = 0; i < n; i++) {\ns[2] = s[0] + g[i];\n#pragma unroll\n"
                     "for (int j = 0; j < 2; j++) s[j] = s[j + 1];\n}\n*g = s[0] + s[1];"),
            "dependence 2");
  // A read of 2, an addition of 4 and a write of 1.
  EXPECT_EQ(bound_of("local float t[99]; for (int i = 1; i < n; i++) t[i] = t[i - 1] + 1;"), "dependence 7");
  EXPECT_EQ(bound_of("local float t[99]; for (int i = 4; i < n; i++) t[i] = t[i - 4] + 1;"), "dependence 2");
  EXPECT_EQ(bound_of("local float t[99]; for (int i = 0; i < n; i++) t[i] = t[i + 1] + 1;"), "none 1");
}

TEST(Explain, HonoursHintsAboutDependences) {
  const auto histogram = [](const std::string& before, const std::string& inside) {
    return bound_of("local float t[99];\n" + before + "\nfor (int i = 0; i < n; i++) {\n" + inside +
                    "\nt[(int)g[i]] += 1;\n}");
  };
  EXPECT_EQ(histogram("", ""), "dependence 7");
  EXPECT_EQ(histogram("#pragma ivdep", ""), "none 1");
  EXPECT_EQ(histogram("#pragma ivdep safelen(2)", ""), "dependence 4");
  EXPECT_EQ(histogram("#pragma ivdep array(g)", ""), "dependence 7");
  EXPECT_EQ(histogram("", "#pragma HLS dependence variable=t inter false"), "none 1");
}

TEST(Explain, HonoursPartitionsAndPartialUnrolling) {
  const auto fill = [](const std::string& declaration) {
    return bound_of(declaration +
                    "\nfor (int i = 0; i < 64; i++) {\n#pragma HLS unroll factor=8\nt[i] = i;\n}\n*g = t[n];");
  };
  EXPECT_EQ(fill("local float t[64];"), "ports 4");
  EXPECT_EQ(fill("local float t[64] __attribute__((xcl_array_partition(cyclic, 2, 1)));"), "ports 2");
  EXPECT_EQ(fill("local float t[64] __attribute__((xcl_array_partition(block, 4, 1)));"), "ports 4");
  EXPECT_EQ(fill("local float __attribute__((numbanks(4), bankwidth(4))) t[64];"), "none 1");
  EXPECT_EQ(fill("float __attribute__((register)) t[64];"), "none 1");
}

TEST(FpgaHints, KernelsBuildWithoutAWarningAndRun) {
  const BuildResult built = try_build(read_file(products), "-Wall -Werror -Wno-unused-label");
  ASSERT_EQ(built.log, "");
  constexpr int n = 16;
  std::vector<float> a(n * n), b(n * n), expected(n * n);
  for (int i = 0; i < n * n; ++i) a[i] = static_cast<float>(i % 7), b[i] = static_cast<float>(i % 5);
  for (int i = 0; i < n * n * n; ++i) expected[i / n] += a[i / n / n * n + i % n] * b[i % n * n + i / n % n];
  for (const char* name : {"naive", "buffered", "partitioned"}) {
    const Buffer<float> c(n * n);
    Kernel(built.program, name).run({.global = {1}, .local = {1}}, Buffer<float>(a), Buffer<float>(b), c);
    EXPECT_EQ(c.read(), expected) << name;
  }
}

}  // namespace
}  // namespace weft::test
