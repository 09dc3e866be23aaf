// A team of devices on one machine.
#include <gmock/gmock.h>

#include "teams.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

TEST(Team, IsListedOnlyWhenAskedFor) {
  const std::string weft = build_folder() / "bin/weft";
  EXPECT_THAT(run_process({weft, "devices"}).output, testing::Not(HasSubstr("Team of")));
  EXPECT_THAT(run_process({weft, "run", "--device", "team", weft, "devices"}).output, HasSubstr("Team of"));
}

TEST(Team, ProfileSaysHowEachKernelRan) {
  if (in_child()) {
    const auto program = build(R"(kernel void set(global int* a) { a[get_global_id(0)] = 1; }
                                  kernel void count(global int* a) { atomic_inc(a); })");
    for (const char* name : {"set", "count"}) Kernel(program, name).run({.global = {3072}}, Buffer<int>(3072));
    return;
  }
  const ScratchFolder folder;
  const Outcome child = rerun_on_separate_cpus(
      {{"WEFT_LOG", ""}}, {build_folder() / "bin/weft", "profile", "--timeline", folder.path() / "timeline.json"});
  EXPECT_THAT(child.output + child.errors, testing::ContainsRegex("divided +set +cpu0 .33%., cpu1"));
  EXPECT_THAT(child.output + child.errors, testing::ContainsRegex("whole +count +cpu0: it uses atomic"));
}

TEST(Team, StencilExchangesOnlyItsEdges) {
  if (in_child()) return run_stencil(12);
  const Outcome child = rerun_on_separate_cpus();
  ASSERT_EQ(child.status, 0) << child;
  const uint64_t edges = 4 * sizeof(int) * stencil_size * stencil_size;  // Two cuts, both ways.
  EXPECT_THAT(bytes_moved_by_later_steps(child.errors),
              testing::AllOf(testing::Gt(5 * edges), testing::Le(10 * edges)));
}

TEST(Team, TransfersSeeDataThatIsSpreadOut) {
  if (in_child()) return mix_transfers_and_kernels();
  const Outcome child = rerun_on_separate_cpus();
  EXPECT_EQ(child.status, 0) << child;
}

TEST(Team, ResultsAreTheSameWhateverItsTimingsMakeItChoose) {
  if (!in_child()) {
    const Outcome child = rerun_on_separate_cpus({{"WEFT_TEAM", ""}});
    ASSERT_EQ(child.status, 0) << child;
    EXPECT_THAT(child.errors, HasSubstr("kernel stir"));
    return;
  }
  const Kernel stir(R"(kernel void stir(global uint* a, int rounds) {
    uint x = a[get_global_id(0)];
    for (int i = 0; i < rounds; ++i) x = (x ^ x >> 7) * 5 + 1;
    a[get_global_id(0)] = x;
  })");
  constexpr size_t period = 4, count = 1 << 14;
  constexpr int rounds = 1000, launches = 100;
  std::vector<cl_uint> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = i % period;
  const Buffer buffer(values);
  stir.set(0, buffer);
  for (const int each : {launches * rounds, rounds}) {
    stir.set(1, each);
    for (int done = 0; done < launches * rounds; done += each) check(stir.enqueue({.global = {count}}));
  }
  for (cl_uint& x : std::span(values).first(period)) {
    for (int i = 0; i < 2 * launches * rounds; ++i) x = (x ^ x >> 7) * 5 + 1;
  }
  for (size_t i = period; i < count; ++i) values[i] = values[i % period];
  EXPECT_TRUE(buffer.read() == values);
}

}  // namespace
}  // namespace weft::test
