#pragma once

#include <array>
#include <span>

#include "compiler/analysis/item.h"

namespace weft::compiler {

/// A typical launch, and a typical work-item of it. They guide choices that no result depends on.
struct Typical {
  std::span<const uint64_t> record;
  std::array<uint64_t, static_cast<size_t>(Param::record)> parameters{};
};

/// The value in the typical work-item, taking the group's state to be zeros; null if it depends on memory or a phi.
llvm::Constant* typical_value(llvm::Value* value, const Typical& typical, unsigned depth = 12);

}  // namespace weft::compiler
