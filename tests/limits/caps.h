#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include "api/calls.h"

namespace weft::test {

/// While it lives, the process can map only this many more bytes, and is killed after this much more processor time.
class Caps {
 public:
  explicit Caps(rlim_t bytes, rlim_t seconds = 20) {
    set(RLIMIT_AS, std::stoul(read_file("/proc/self/statm")) * getpagesize() + bytes);
    set(RLIMIT_CPU, std::clock() / CLOCKS_PER_SEC + seconds);
  }
  ~Caps() {
    set(RLIMIT_AS, RLIM_INFINITY);
    set(RLIMIT_CPU, RLIM_INFINITY);
  }

 private:
  static void set(int resource, rlim_t value) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(value, limit.rlim_max);
    EXPECT_EQ(setrlimit(resource, &limit), 0);
  }
};

inline constexpr const char* huge_private_array_source =
    "kernel void k(global int* a) { char big[1 << 30]; big[a[1]] = 1; *a = big[*a]; }";

/// Whether a new program builds and runs.
inline bool still_works() {
  const Buffer<int> values{1, 2};
  Kernel(add_source).run({{2}}, values, 3);
  return values.read() == std::vector{4, 5};
}

}  // namespace weft::test
