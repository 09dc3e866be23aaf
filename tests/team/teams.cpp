#include "teams.h"

#include <gmock/gmock.h>

#include <iostream>
#include <regex>

#include "support/session.h"
#include "support/text.h"

namespace weft::test {
namespace {

std::vector<std::string> this_test() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  return {std::filesystem::read_symlink("/proc/self/exe"),
          concat("--gtest_filter=", test.test_suite_name(), '.', test.name())};
}

Environment on_team(Environment added) {
  added.insert({{child_variable, "0"},
                {"WEFT_DEVICE", "team"},
                {"WEFT_TEAM", "even"},
                {"WEFT_LOG", "1"},
                {"CUDA_VISIBLE_DEVICES", ""}});
  return added;
}

#ifdef WEFT_MPIEXEC
constexpr std::string_view mpiexec = WEFT_MPIEXEC;
#else
constexpr std::string_view mpiexec;
#endif

}  // namespace

Outcome rerun_on_separate_cpus(Environment added, std::vector<std::string> launcher) {
  added.insert({"WEFT_SEPARATE_CPUS", "3"});
  std::ranges::copy(this_test(), std::back_inserter(launcher));
  return run_process(launcher, on_team(added));
}

bool has_mpi() { return !mpiexec.empty(); }

Environment add_mpi_settings(Environment added) {
  added.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                {"HWLOC_COMPONENTS", "-opencl"},  // Or mpiexec loads the driver, which a sanitizer does not allow.
                {"OMPI_MCA_pml", "ob1"},
                {"OMPI_MCA_btl", "self,vader"},
                {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
                {"OMPI_MCA_oob_tcp_if_include", "lo"},
                {"OMPI_MCA_plm", "isolated"},
                {"OMPI_MCA_odls_base_sigkill_timeout", "0"}});
  return added;
}

Outcome run_on_ranks(int ranks, const std::vector<std::string>& command, Environment added) {
  std::vector<std::string> words{std::string(mpiexec),        "-n",  concat(ranks),
                                 build_folder() / "bin/weft", "run", "--cluster"};
  words.append_range(command);
  return run_process(words, add_mpi_settings(std::move(added)));
}

Outcome rerun_on_ranks(int ranks, Environment added) {
  return run_on_ranks(ranks, this_test(), on_team(std::move(added)));
}

std::vector<uint64_t> moves_in(const std::string& log, const std::string& between) {
  const std::regex line("weft: moved ([0-9]+) bytes " + between + "\n");
  std::vector<uint64_t> moves;
  for (std::sregex_iterator match(log.begin(), log.end(), line); match != std::sregex_iterator(); ++match) {
    moves.push_back(std::stoull((*match)[1]));
  }
  return moves;
}

std::vector<int> numbers(size_t count) {
  std::vector<int> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<int>(i * 7919 % 1000003 + 1);
  return values;
}

void run_stencil(int steps) {
  constexpr int n = stencil_size;
  const Kernel step(R"(kernel void heat(global const uint* in, global uint* out, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return;
    int i = (z * n + y) * n + x;
    out[i] = in[i] + 2 * in[i - 1] + 3 * in[i + 1] + 4 * in[i - n] + 5 * in[i + n] + 6 * in[i - n * n] + in[i + n * n];
  })");
  const std::vector<int> start = numbers(size_t{n} * n * n);
  std::array<std::vector<cl_uint>, 2> host{{{start.begin(), start.end()}, {start.begin(), start.end()}}};
  const std::array buffers{Buffer(host[0]), Buffer(host[1])};
  for (int t = 0; t < steps; ++t) {
    step.run({.global = {n, n, n}}, buffers[t % 2], buffers[1 - t % 2], n);
    if (t == 1) std::cerr << "first step\n";  // Of each buffer.
    const cl_uint* in = host[t % 2].data();
    for (int i = 0; i < n * n * n; ++i) {
      if ((i % n + 1) % n < 2 || (i / n % n + 1) % n < 2 || (i / n / n + 1) % n < 2) continue;
      host[1 - t % 2][i] =
          in[i] + 2 * in[i - 1] + 3 * in[i + 1] + 4 * in[i - n] + 5 * in[i + n] + 6 * in[i - n * n] + in[i + n * n];
    }
  }
  std::cerr << "last step\n";
  EXPECT_EQ(buffers[0].read(), host[0]);
  EXPECT_EQ(buffers[1].read(), host[1]);
}

uint64_t bytes_moved_by_later_steps(const std::string& log) {
  const size_t first = log.find("first step");
  const std::vector<uint64_t> moves = moves_in(log.substr(first, log.find("last step") - first));
  return std::reduce(moves.begin(), moves.end());
}

void mix_transfers_and_kernels() {
  constexpr size_t width = 512, count = 300 * width;
  const Kernel add("kernel void add(global int* a, int b) { a[get_global_id(0)] += b; }");
  std::vector<int> first = numbers(count), second(count, 5);
  const Buffer a(first), b(second);
  const auto add_to_both = [&](int value) {
    add.run({.global = {count}}, a, value);
    add.run({.global = {count}}, b, value);
    for (size_t i = 0; i < count; ++i) first[i] += value, second[i] += value;
  };

  add_to_both(1);
  check(clEnqueueCopyBuffer(queue(), a, b, 12, 20, 4 * (count - 10), 0, nullptr, nullptr));
  std::copy_n(&first[3], count - 10, &second[5]);
  const std::array pattern{1, 2, 3, 4};
  check(clEnqueueFillBuffer(queue(), a, pattern.data(), sizeof pattern, 16, 4 * (count - 8), 0, nullptr, nullptr));
  for (size_t i = 4; i < count - 4; ++i) first[i] = pattern[i % 4];
  add_to_both(10);

  const std::array<size_t, 3> origin{8, 50, 0}, zero{}, region{12, 200, 1};
  std::vector<int> column(size_t{3} * 200);
  check(clEnqueueReadBufferRect(queue(), b, CL_TRUE, origin.data(), zero.data(), region.data(), 4 * width, 0, 0, 0,
                                column.data(), 0, nullptr, nullptr));
  check(clEnqueueWriteBufferRect(queue(), a, CL_TRUE, origin.data(), zero.data(), region.data(), 4 * width, 0, 0, 0,
                                 column.data(), 0, nullptr, nullptr));
  for (size_t row = 50; row < 250; ++row) std::copy_n(&second[row * width + 2], 3, &first[row * width + 2]);
  add_to_both(100);

  cl_int code = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue(), b, CL_TRUE, CL_MAP_WRITE, 0, 4 * count, 0, nullptr, nullptr, &code);
  check(code);
  static_cast<int*>(mapped)[count - 1] += 7;
  second[count - 1] += 7;
  check(clEnqueueUnmapMemObject(queue(), b, mapped, 0, nullptr, nullptr));
  const cl_buffer_region half{2 * count, 2 * count};
  add.run({.global = {count / 2}}, create(clCreateSubBuffer, b, 0, CL_BUFFER_CREATE_TYPE_REGION, &half), 1000);
  for (size_t i = count / 2; i < count; ++i) second[i] += 1000;

  EXPECT_EQ(a.read(), first);
  EXPECT_EQ(b.read(), second);
}

}  // namespace weft::test
