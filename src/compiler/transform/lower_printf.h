#pragma once

namespace llvm {
class Module;
}

namespace weft::compiler {

/// Turns each call of printf into a call of the library's `__weft_printf`, with the arguments packed as abi/printf.h
/// describes. Runs on portable IR, before the built-ins are linked.
///
/// The record takes its types from the call and its text by value, so the format need not be known here, a wrong
/// conversion cannot displace later arguments, and the host never follows a pointer into the device's memory.
void lower_printf(llvm::Module& module);

}  // namespace weft::compiler
