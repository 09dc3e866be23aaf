#include "runtime/host.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "runtime/process_affinity.h"
#include "support/affinity.h"
#include "support/settings.h"

namespace weft {
namespace {

constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();

/// The least that `limit_in` finds in the process's cgroup and those above it, in either version of cgroups.
template <class Reader>
uint64_t cgroup_limit(const std::string& controller, Reader limit_in) {
  uint64_t least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // ID:CONTROLLERS:PATH
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && !("," + controllers + ",").contains("," + controller + ",")) continue;
    const std::string root = "/sys/fs/cgroup/" + controllers;
    for (std::string path = line.substr(second + 1);; path.erase(path.rfind('/'))) {
      least = std::min(least, limit_in(root + path + "/", controllers.empty()));
      if (path.size() <= 1) break;
    }
  }
  return least;
}

/// "max", -1 and a missing file all mean no limit.
uint64_t limit_from(const std::string& text) {
  const long long value = std::strtoll(text.c_str(), nullptr, 10);
  return value > 0 ? value : unlimited;
}

uint64_t processor_quota(const std::string& folder, bool unified) {
  const std::string line = first_line(folder + (unified ? "cpu.max" : "cpu.cfs_quota_us"));
  const uint64_t quota = limit_from(line);
  if (quota == unlimited) return unlimited;
  const uint64_t period =
      limit_from(unified ? line.substr(line.find(' ') + 1) : first_line(folder + "cpu.cfs_period_us"));
  return 1 + (quota - 1) / period;
}

uint64_t memory_quota(const std::string& folder, bool unified) {
  return limit_from(first_line(folder + (unified ? "memory.max" : "memory.limit_in_bytes")));
}

}  // namespace

std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

const std::vector<unsigned>& allowed_processors() {
  static const auto* const processors = new std::vector(get_process_affinity());
  return *processors;
}

void run_only_on(std::span<const unsigned> processors) { set_thread_affinity(processors); }

unsigned thread_limit() {
  static const unsigned limit = [] {
    if (const std::optional<uint64_t> count = get_numeric_setting(Setting::threads)) return *count;
    return std::min<uint64_t>({allowed_processors().size(), cgroup_limit("cpu", processor_quota), max_thread_count});
  }();
  return limit;
}

uint64_t get_physical_memory_bytes() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

uint64_t memory_limit() {
  static const uint64_t limit = std::min({get_physical_memory_bytes(), cgroup_limit("memory", memory_quota),
                                          get_numeric_setting(Setting::memory).value_or(unlimited)});
  return limit;
}

uint64_t last_cache_bytes() {
  static const uint64_t bytes = [] {
    for (const char* index : {"3", "2"}) {
      const uint64_t kilobytes =
          limit_from(first_line(std::string("/sys/devices/system/cpu/cpu0/cache/index") + index + "/size"));
      if (kilobytes != unlimited) return kilobytes << 10;
    }
    return uint64_t{8} << 20;
  }();
  return bytes;
}

}  // namespace weft
