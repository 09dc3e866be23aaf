// What the kernel's files say of this machine's processors.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "abi/opencl.h"

namespace weft::cpu {

struct Processor {
  std::string name = "unknown model";
  uint32_t vendor_id = 0;  // The PCI id of its maker.
  uint32_t megahertz = 0;
};

const Processor& this_processor();

/// The affinity domains that divide these processors.
cl_device_affinity_domain dividing_domains(std::span<const unsigned> processors);

/// The processors in groups that each share one NUMA node or one cache.
std::vector<std::vector<unsigned>> group_by_domain(std::span<const unsigned> processors,
                                                   cl_device_affinity_domain domain);

}  // namespace weft::cpu
