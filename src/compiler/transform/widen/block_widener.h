// Widens the instructions of one block, between its phis and its terminator.
#pragma once

#include "compiler/analysis/address.h"
#include "compiler/analysis/records.h"
#include "compiler/transform/widen/wide_memory.h"
#include "compiler/transform/widen/wide_values.h"

namespace weft::compiler {

class BlockWidener {
 public:
  /// `masks` has one for each row. Unless `is_harmless` holds for the block, some lane of some row is active.
  BlockWidener(WideBuilder& builder, WideValues& values, const Lanes& lanes, llvm::ArrayRef<llvm::Value*> masks)
      : b_(builder), values_(values), lanes_(lanes), masks_(masks) {}

  void run(llvm::BasicBlock& block);

  /// Whether the widened instruction may run with no lane active.
  static bool is_harmless(const llvm::Instruction& instruction);

 private:
  // block_widener.cpp
  void widen(llvm::Instruction& instruction);
  /// Runs `emit` with the lanes of `row`, or of all rows if `rows` is 1, and skips it where there are none.
  Values when_active(unsigned row, unsigned rows, llvm::function_ref<Values(llvm::Value* mask)> emit);
  unsigned rows_of_operands(const llvm::Instruction& instruction) const;
  llvm::Value* in_any_active_lane(llvm::Value* value);
  llvm::Value* scalar_form(llvm::Instruction& instruction, unsigned row);
  llvm::Value* vector_form(llvm::Instruction& instruction, unsigned row, llvm::Value* mask);
  llvm::Value* vector_call(llvm::CallInst& call, unsigned row, llvm::Value* mask);
  llvm::Value* vector_division(llvm::BinaryOperator& division, unsigned row, llvm::Value* mask);
  llvm::Value* lane_by_lane(llvm::Instruction& instruction, unsigned row, llvm::Value* mask);
  llvm::Instruction* copy_with(const llvm::Instruction& instruction, llvm::ArrayRef<llvm::Value*> operands);

  // widen_accesses.cpp
  void widen_loads(llvm::ArrayRef<llvm::Instruction*> fields, const llvm::Instruction& place);
  void widen_stores(llvm::ArrayRef<llvm::Instruction*> fields);
  bool widen_rows_as_records(llvm::Instruction& access);
  /// `pointer` moved by `shift` bytes.
  LaneAddresses addresses_of(llvm::Value* pointer, unsigned row, int64_t shift = 0);
  LaneAddresses addresses_to_load(const llvm::Instruction& load, unsigned count, unsigned row, int64_t shift);
  /// Adds each value times its factor over `scale` to a 32-bit scalar or vector.
  llvm::Value* add_terms(llvm::Value* sum, llvm::ArrayRef<AddressSum::Term> terms, int64_t scale, unsigned row);
  llvm::Value* linear_base(llvm::Value* pointer, unsigned row);

  // widen_atomics.cpp
  llvm::Value* vector_atomic(llvm::AtomicRMWInst& atomic, unsigned row, llvm::Value* mask);

  /// A pointer that later ones are expressed from.
  struct Anchor {
    AddressSum sum;
    llvm::Value* pointer;
  };

  WideBuilder& b_;
  WideValues& values_;
  const Lanes& lanes_;
  llvm::ArrayRef<llvm::Value*> masks_;
  std::vector<Anchor> anchors_;
};

}  // namespace weft::compiler
