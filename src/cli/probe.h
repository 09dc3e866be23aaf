// The experiments of `weft doctor`. Each returns what it found, or throws what went wrong.
#pragma once

#include <functional>
#include <string>

namespace weft::cli {

/// Runs the experiment in a child process, since a broken library may crash or hang.
std::string in_child_process(const std::function<std::string()>& experiment);

/// The file that the dynamic linker finds for a library, which must have the symbol.
std::string locate_library(const std::string& name, const char* symbol);

/// The names of the platforms that a program would see now.
std::string platform_names();

/// The names of Weft's devices, one on each line.
std::string device_names();

/// Builds and runs a kernel on one of them, and checks the result.
std::string run_sample_kernel(size_t device);

}  // namespace weft::cli
