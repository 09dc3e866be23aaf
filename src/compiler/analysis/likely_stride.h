#pragma once

#include <optional>

#include "compiler/analysis/lanes.h"

namespace weft::compiler {

/// How far apart neighbouring lanes' values are in most tiles: a guess that looks through clamps, wrap-arounds and
/// conversions. Empty where the value depends on data or is irregular. Pointers count in bytes.
std::optional<int64_t> likely_stride(const llvm::Value* value, const Lanes& lanes);

}  // namespace weft::compiler
