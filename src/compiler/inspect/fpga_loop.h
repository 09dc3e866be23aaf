// The two things that bound a pipelined loop's initiation interval.
#pragma once

#include "compiler/analysis/address.h"
#include "compiler/analysis/loop_analyses.h"
#include "compiler/explanation.h"
#include "compiler/inspect/fpga_directives.h"

namespace weft::compiler {

/// The accesses that one iteration makes to one argument or variable.
struct LoopArray {
  std::string name;
  llvm::Type* type = nullptr;  // Of a variable.
  bool is_global = false;
  ArrayDirectives directives;
  llvm::SmallVector<llvm::Instruction*> accesses;

  llvm::SmallVector<uint64_t, 3> extents() const;
  bool is_registers() const;
};

/// A loop that holds no other.
struct FpgaLoop {
  llvm::Loop& loop;
  LoopAnalyses& analyses;
  const FpgaModel& model;
  const LoopDirectives& directives;
  std::vector<LoopArray> arrays;
};

/// The address from the start of its array.
AddressSum sum_of(llvm::Instruction* access);

/// For how many cycles an iteration needs the array's busiest port.
ArrayUse count_port_use(const FpgaLoop& loop, const LoopArray& array);

/// The worst loop-carried dependence through each variable and array, other than the loop's counters.
std::vector<Dependence> find_dependences(const FpgaLoop& loop);

}  // namespace weft::compiler
