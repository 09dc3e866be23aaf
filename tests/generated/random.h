#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace weft::generated {

/// Draws that depend on the seed alone, whatever the standard library.
class Random {
 public:
  /// Different streams of one seed are independent.
  Random(uint64_t seed, uint64_t stream) : engine_(seed * 16 + stream) {}

  uint64_t bits() { return engine_(); }
  int below(size_t limit) { return static_cast<int>(bits() % limit); }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weft::generated
