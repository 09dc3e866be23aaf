#pragma once

namespace llvm {
class Function;
}

namespace weft::compiler {

/// Expands conversions between floating-point numbers and integers of 65 to 128 bits, such as `long long`, into
/// conversions of 64-bit integers. Rounding is as for those.
void lower_wide_conversions(llvm::Function& function);

}  // namespace weft::compiler
