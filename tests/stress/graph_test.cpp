// Random graphs from many threads at once. WEFT_STRESS_FIRST, WEFT_STRESS_SEEDS and WEFT_STRESS_SECONDS choose which.
#include "graph.h"

#include <cstdlib>
#include <thread>

namespace weft::test {
namespace {

uint32_t number_in(const char* variable, uint32_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoul(text) : otherwise;
}

void run_graphs() {
  const Stage stage;
  std::atomic<uint32_t> next = number_in("WEFT_STRESS_FIRST", 0);
  const uint32_t end = next + number_in("WEFT_STRESS_SEEDS", 100);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(number_in("WEFT_STRESS_SECONDS", 0));
  const auto goes_on = [&](uint32_t seed) {
    return (seed < end || std::chrono::steady_clock::now() < deadline) && !testing::Test::HasFailure();
  };
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (uint32_t seed = next++; goes_on(seed); seed = next++) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        Graph graph(stage, seed);
        for (int i = 0; i < 100; ++i) graph.step();
        graph.finish();
      }
    });
  }
}

TEST(RandomGraphs, AgreeWithASequentialModel) { run_graphs(); }

TEST(RandomGraphs, AgreeAcrossDevicesWithTheirOwnMemory) {
  CONTINUE_IN_CHILD({"WEFT_SEPARATE_CPUS", "3"}, {"WEFT_THREADS", "6"});
  run_graphs();
}

TEST(RandomGraphs, AgreeWithOneWorker) {
  CONTINUE_IN_CHILD({"WEFT_THREADS", "1"});
  run_graphs();
}

}  // namespace
}  // namespace weft::test
