// Ways of making and running programs that this folder's tests share.
#pragma once

#include <gmock/gmock.h>

#include <map>

#include "support/fuzz.h"
#include "support/opencl.h"

namespace weft::test {

using Program = Owned<cl_program>;

/// A kernel `k` that has the given body, and `global int* out` as its argument.
std::string kernel_with(const std::string& body);

/// What one work-item of the program's kernel `k` leaves in `count` integers that began as zeros.
std::vector<int> results_of(cl_program program, size_t count);
int result_of(cl_program program);
int result_of(const std::string& source, const std::string& options = "");

/// The value of an expression in a kernel.
int value_of(const std::string& expression, const std::string& options = "");

/// The log of a build that must fail.
std::string errors_of(const std::string& source, const std::string& options = "");

Program from_source(const std::string& source);
std::string log_of(cl_program program);
cl_int build_code(cl_program program, const std::string& options = "");
Program built(Program program, const std::string& options = "");

Program compiled(Program program, const std::string& options = "",
                 const std::map<std::string, std::string>& headers = {});
BuildResult try_link(const std::vector<cl_program>& inputs, const std::string& options = "");
Program linked(const std::vector<cl_program>& inputs, const std::string& options = "");

std::string binary_of(cl_program program);
BuildResult try_load_binary(const std::string& binary);
Program from_binary(const std::string& binary);

/// SPIR-V from its assembly text, after the capabilities and the memory model that every module here has.
std::string assemble(const std::string& text, const std::string& preamble = "");
/// SPIR-V as the `clang` program writes it.
std::string spirv_from_clang(const std::string& source, const std::string& options);
BuildResult try_load_spirv(const std::string& module);
Program from_spirv(const std::string& module);

}  // namespace weft::test
