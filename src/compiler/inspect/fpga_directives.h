// What a program's FPGA hints ask of its loops and arrays.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include <map>
#include <string>
#include <vector>

#include "compiler/frontend/fpga_hints.h"

namespace weft::compiler {

struct LoopDirectives {
  static constexpr uint32_t whole = UINT32_MAX;

  std::vector<std::string> texts;
  bool unrolls_inner_loops = false;  // As AMD's `pipeline` does.
  bool is_sequential = false;
  uint32_t interval = 0;
  uint32_t unroll = 1;
  /// For each array, or under "" for all, the distance below which it is said to have no dependence.
  std::map<std::string, uint32_t> safe_distances;
};

struct Partition {
  enum Kind : uint8_t { complete, cyclic, block };
  static constexpr uint32_t every_dimension = 0, last_dimension = UINT32_MAX;

  Kind kind = complete;
  uint32_t factor = 1;
  uint32_t dimension = 1;  // From the left.
};

struct ArrayDirectives {
  std::vector<Partition> partitions;
  bool is_double_pumped = false;
};

struct FpgaDirectives {
  FpgaDirectives(const llvm::Function& kernel, const llvm::LoopInfo& loops);

  std::map<const llvm::Loop*, LoopDirectives> of_loop;
  std::map<std::string, ArrayDirectives> of_array;
};

}  // namespace weft::compiler
