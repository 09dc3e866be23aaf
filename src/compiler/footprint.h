// Which bytes a share of a launch reads and writes, and what keeps a kernel from being divided.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/bounds.h"
#include "compiler/module.h"

namespace weft::compiler {

struct Footprint {
  /// A load or a store through an argument. `offset` and `size` are terms, in bytes.
  struct Access {
    uint32_t argument;
    bool writes;
    uint32_t offset, size;
    auto operator<=>(const Access&) const = default;
  };

  /// Bytes from an argument's start. The range may reach past the argument's end.
  struct Touch {
    size_t argument;
    bool writes;
    uint64_t begin, end;
  };

  std::vector<Term> terms;
  std::vector<Access> accesses;

  /// Why the kernel depends on more than its arguments' bytes, and so cannot change device. Empty if it does not.
  std::string tie;
  bool uses_global_atomics = false;  // Or volatile accesses.
  bool sees_groups = true;           // Otherwise its results are the same with any local size.
  bool depends_on_fma = false;
  bool differs_on_gpu = false;

  /// All that the work-items of the box may touch, in the launch with this record. It holds only without a `tie`.
  std::vector<Touch> touched(std::span<const uint64_t> record, const Box& box) const;
};

/// Call it on a compiler thread.
Footprint analyse_footprint(const Module& module, const KernelInfo& kernel, unsigned sub_group_size);

}  // namespace weft::compiler
