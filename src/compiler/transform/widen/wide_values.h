// What each value of a region has become in its widened form.
#pragma once

#include "compiler/analysis/lanes.h"
#include "compiler/transform/widen/wide_builder.h"

namespace weft::compiler {

/// A value has a scalar base where it is linear along lanes, and a vector where the base does not say it all.
/// It has them once for each row, or once for all where the rows agree.
class WideValues {
 public:
  struct Forms {
    Values bases, vectors;
  };

  WideValues(WideBuilder& builder, const Lanes& lanes) : b_(builder), lanes_(lanes) {}

  bool needs_base(const llvm::Value* value) const { return lanes_.along(value).is_linear(); }
  bool needs_vector(const llvm::Value* value) const;
  unsigned rows_of(const llvm::Value* value) const {
    return lanes_.across(value).is_uniform() ? 1 : lanes_.tile().rows;
  }

  Forms& forms(const llvm::Value* value) { return forms_[value]; }
  llvm::Value* base(llvm::Value* value, unsigned row);
  /// Built at the insertion point where the value has only a base.
  llvm::Value* vector(llvm::Value* value, unsigned row);
  /// The base if that is the value in every lane, else the vector.
  llvm::Value* base_or_vector(llvm::Value* value, unsigned row);

 private:
  WideBuilder& b_;
  const Lanes& lanes_;
  llvm::DenseMap<const llvm::Value*, Forms> forms_;
};

}  // namespace weft::compiler
