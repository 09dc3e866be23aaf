// Picks the instructions that load or store a record in every active lane.
#pragma once

#include "compiler/analysis/shape.h"
#include "compiler/transform/widen/wide_builder.h"

namespace weft::compiler {

/// Each lane's address is `base` plus its entry of `offsets`, or plus its element of `index` times `scale`;
/// or, with no base, its element of `index`, which then holds pointers.
struct LaneAddresses {
  llvm::Value* base = nullptr;
  Offsets offsets;
  llvm::Value* index = nullptr;
  unsigned scale = 1;
  /// With a base and an index: how many bytes apart the lanes probably are, which is worth a test.
  std::optional<int64_t> likely_stride;
  unsigned table_bytes = 0;  // If not 0, every lane's record lies within this many bytes from `base` on.
  unsigned drift_bytes = 0;  // If not 0, those of each register's lanes probably lie within this many.
};

/// Accesses on behalf of the load or store `source`. At least one lane of each mask must be active.
class WideMemory {
 public:
  WideMemory(WideBuilder& builder, const llvm::Instruction& source);

  /// A vector for each of the `count` consecutive elements at each lane's address.
  Values load(const LaneAddresses& addresses, llvm::Type* element, unsigned count, llvm::Value* mask);
  void store(const LaneAddresses& addresses, llvm::ArrayRef<llvm::Value*> fields, llvm::Value* mask);

  /// Whether picking records out of that many bytes is quicker than fetching each. Their offsets are multiples of
  /// `scale`.
  static bool suits_window(const CpuTarget& target, unsigned lanes, uint64_t bytes, unsigned element_bytes,
                           unsigned count, unsigned scale);

 private:
  using LaneOffsets = llvm::ArrayRef<int32_t>;
  static constexpr int64_t page_bytes = 4096;

  Values load_from_table(const LaneAddresses& addresses, llvm::Type* element, unsigned count, llvm::Value* mask);
  Values load_drifting(const LaneAddresses& addresses, llvm::Type* element, unsigned count, llvm::Value* mask);
  Values pick_records(llvm::Value* start, unsigned bytes, llvm::Value* offsets, unsigned scale, llvm::Type* element,
                      unsigned count);
  /// A page that holds an active lane's record can be read throughout.
  llvm::Value* fits_page(llvm::Value* start, int64_t bytes);

  Values load_linear(llvm::Value* base, LaneOffsets offsets, llvm::Type* element, unsigned count);
  Values load_scattered(const LaneAddresses& addresses, llvm::Type* element, unsigned count, llvm::Value* mask);
  Values load_each(llvm::ArrayRef<llvm::Value*> pointers, llvm::Type* element, unsigned count);
  llvm::Value* gather_narrow(const LaneAddresses& addresses, llvm::Type* element, llvm::Value* mask);
  void store_linear(llvm::Value* base, LaneOffsets offsets, llvm::ArrayRef<llvm::Value*> fields, llvm::Value* mask);
  void store_span(llvm::Value* pointer, llvm::Value* vector, llvm::Value* mask);
  void store_scattered(const LaneAddresses& addresses, llvm::ArrayRef<llvm::Value*> fields, llvm::Value* mask);
  void store_each(llvm::ArrayRef<llvm::Value*> pointers, llvm::ArrayRef<llvm::Value*> fields);

  /// Runs `regular` with linear addresses if they turn out to have their likely stride, else `scattered`.
  Values test_stride(const LaneAddresses& addresses, unsigned record_bytes, llvm::Value* mask,
                     llvm::function_ref<Values(const LaneAddresses&)> regular, llvm::function_ref<Values()> scattered);
  LaneAddresses indexed(const LaneAddresses& addresses);
  llvm::Value* pointer_from(const LaneAddresses& addresses, llvm::Value* index);
  Values lane_pointers(const LaneAddresses& addresses);
  llvm::Value* at(llvm::Value* base, int64_t offset);
  Values transpose(Values vectors);
  llvm::Value* plain_load(llvm::Type* type, llvm::Value* pointer);
  llvm::StoreInst* plain_store(llvm::Value* value, llvm::Value* pointer);
  bool has_masked_access(unsigned size) const;

  WideBuilder& b_;
  const llvm::Instruction& source_;
  llvm::Align alignment_;
  bool owned_;  // Local or private memory: only this thread uses it, and it has a margin.
};

}  // namespace weft::compiler
