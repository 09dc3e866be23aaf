// What `weft explain` says about a kernel.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/module.h"
#include "support/journal.h"

namespace weft::compiler {

struct VariantRequest;

/// How neighbouring work-items fare at a branch or an access.
struct Remark {
  std::string kind;  // divergent-branch, divergent-loop, uniform, contiguous, strided, gathered or atomic.
  SourcePlace place;
  std::string object;
  std::string message;
  std::string advice;  // Empty where there is nothing to gain.
};

/// The accesses to one array in one iteration.
struct ArrayUse {
  std::string name;
  std::string memory;  // "global", "registers", or "on-chip" and its partitions.
  uint32_t reads = 0, writes = 0;
  uint32_t cycles = 0;  // For which they hold its busiest port.
};

struct Dependence {
  std::string name;  // Of the variable or array.
  bool through_memory = false;
  bool assumed = false;   // The indices could not be told apart.
  uint32_t distance = 1;  // In iterations.
  uint32_t latency = 0;
  uint32_t cycles = 0;  // The bound that it puts on the initiation interval.
};

struct LoopReport {
  SourcePlace place;
  std::string status;  // pipelined, unrolled, outer (it holds a loop) or sequential (a hint says so).
  std::vector<std::string> hints;
  uint32_t unroll_factor = 1;
  uint32_t requested_interval = 0;
  std::vector<ArrayUse> accesses;
  std::vector<Dependence> dependences;
  uint32_t least_interval = 0;  // For a pipelined loop.
  std::string limit;            // none, global-memory, ports or dependence.
  std::string verdict;
};

struct KernelReport {
  std::string name;
  std::string launch;  // That the plan was chosen for.
  std::string plan;
  std::string plan_meaning;
  std::vector<Remark> remarks;
  std::vector<LoopReport> loops;
};

/// The FPGA that loops are judged against: latencies in cycles, and numbers of ports.
using FpgaModel = std::map<std::string, uint32_t>;

inline FpgaModel default_fpga_model() {
  return {{"integer", 0},        {"multiply", 3},      {"divide", 36},      {"float-add", 4},
          {"float-multiply", 3}, {"float-divide", 12}, {"double-add", 6},   {"double-multiply", 6},
          {"double-divide", 30}, {"function", 20},     {"chip-read", 2},    {"chip-write", 1},
          {"chip-ports", 2},     {"global-read", 64},  {"global-write", 8}, {"global-ports", 1},
          {"global-width", 64},  {"global-jump", 8}};
}

// Call these on a compiler thread, with a module that was built with -weft-describe.

/// How many dimensions the kernel asks about.
unsigned dimensions_used(const Module& module, const KernelInfo& kernel);

/// Fills in the plan that the CPU begins with for the request, and the remarks.
void explain_plan(const Module& module, const KernelInfo& kernel, const VariantRequest& request, KernelReport& report);

std::vector<LoopReport> explain_loops(const Module& module, const KernelInfo& kernel, const FpgaModel& model);

}  // namespace weft::compiler
