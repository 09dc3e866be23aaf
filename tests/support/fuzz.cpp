#include "support/fuzz.h"

#include <gtest/gtest.h>

#include <chrono>
#include <random>

namespace weft::test {

void fuzz(const std::string& original, int count, const std::function<void(const std::string&)>& attempt) {
  using Clock = std::chrono::steady_clock;
  const char* seconds = std::getenv("WEFT_FUZZ_SECONDS");
  const auto end = Clock::now() + std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 0);
  for (int seed = 0; (seed < count || Clock::now() < end) && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937 random(seed);
    std::string damaged = original;
    for (unsigned edits = 1 + random() % 3; edits > 0 && damaged.size() > 8; --edits) {
      const size_t at = random() % damaged.size();
      const size_t word = random() % (damaged.size() / 4) * 4;
      switch (random() % 8) {
        case 0: damaged.erase(at, 1 + random() % 8); break;
        case 1: damaged.insert(at, original, random() % original.size(), 1 + random() % 8); break;
        case 2: damaged[at] = static_cast<char>(random()); break;
        case 3: damaged[at] = static_cast<char>(damaged[at] ^ 1 << random() % 8); break;
        case 4:
        case 5: damaged[word] = static_cast<char>(damaged[word] + random() % 9 - 4); break;
        default: damaged.replace(word, 4, original, random() % (original.size() / 4) * 4, 4);
      }
    }
    if (damaged != original) attempt(damaged);
  }
}

}  // namespace weft::test
