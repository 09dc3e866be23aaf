#include "devices/cpu/topology.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "runtime/host.h"
#include "support/text.h"

namespace weft::cpu {
namespace {

Processor read_processor() {
  Processor processor;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::string value = line.substr(std::min(line.find(':'), line.size() - 2) + 2);
    if (line.starts_with("model name")) processor.name = value.substr(0, value.find_last_not_of(' ') + 1);
    if (line.starts_with("cpu MHz")) processor.megahertz = std::strtoul(value.c_str(), nullptr, 10);
    if (line.starts_with("vendor_id")) processor.vendor_id = value == "GenuineIntel" ? 0x8086 : 0x1022;
    if (line.starts_with("CPU implementer")) processor.vendor_id = 0x13b5;
  }
  const std::string kilohertz = first_line("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
  if (!kilohertz.empty()) processor.megahertz = std::strtoul(kilohertz.c_str(), nullptr, 10) / 1000;
  return processor;
}

/// A text that is the same for processors in the same domain; empty if the machine does not say.
std::string domain_of(unsigned processor, cl_device_affinity_domain domain) {
  const std::string folder = concat("/sys/devices/system/cpu/cpu", processor);
  const auto cache = [&](int index) { return first_line(concat(folder, "/cache/index", index, "/shared_cpu_list")); };
  if (domain == CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE) return cache(0);
  if (domain == CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE) return cache(2);
  if (domain == CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE) return cache(3);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with("node")) return entry.path().filename();
  }
  return {};
}

}  // namespace

const Processor& this_processor() {
  static const auto* const processor = new Processor(read_processor());
  return *processor;
}

cl_device_affinity_domain dividing_domains(std::span<const unsigned> processors) {
  cl_device_affinity_domain known = 0;
  for (const cl_device_affinity_domain domain :
       {CL_DEVICE_AFFINITY_DOMAIN_NUMA, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE}) {
    if (domain_of(processors.front(), domain) != domain_of(processors.back(), domain))
      known |= domain | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
  }
  return known;
}

std::vector<std::vector<unsigned>> group_by_domain(std::span<const unsigned> processors,
                                                   cl_device_affinity_domain domain) {
  std::vector<std::vector<unsigned>> groups;
  std::map<std::string, size_t> group_of;
  for (const unsigned processor : processors) {
    const auto [entry, is_new] = group_of.emplace(domain_of(processor, domain), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(processor);
  }
  return groups;
}

}  // namespace weft::cpu
