#pragma once

#include <string>
#include <vector>

#include "generated/blueprint.h"

namespace weft::generated {

/// Patterns for expressions of `type` that are defined for all operands. The sign and payload of a NaN never show in
/// their results.
std::vector<std::string> operations(Type type, const Blueprint& blueprint);

/// Patterns for the minimum and maximum functions of a floating-point type, on zeros of both signs and NaNs.
std::vector<std::string> list_min_max_operations();

}  // namespace weft::generated
