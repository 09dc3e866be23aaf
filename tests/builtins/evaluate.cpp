#include "builtins/evaluate.h"

#include <gtest/gtest.h>

#include "support/opencl.h"
#include "support/text.h"

namespace weft::test {

void evaluate(const Expression& expression, size_t count, const std::vector<Column>& inputs,
              const std::string& result_type, std::span<std::byte> results) {
  const bool is_scalar = expression.width == 1;
  const std::string width = is_scalar ? "" : std::to_string(expression.width);
  std::string parameters;
  std::string loads;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const char name = "xyz"[i];
    parameters += concat(", global const ", inputs[i].type, "* ", name, "s");
    loads += concat(inputs[i].type, width, " ", name, " = ",
                    is_scalar ? concat(name, "s[i];") : concat("vload", width, "(i, ", name, "s);"));
  }
  const Kernel kernel(concat("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",                   //
                             "kernel void run(global ", result_type, "* out", parameters, ") {",  //
                             "size_t i = get_global_id(0);", loads, inputs[0].type, width, " second; int", width,
                             " number;", result_type, width, " result = (", expression.text, ");",
                             is_scalar ? "out[i] = result;" : concat("vstore", width, "(result, i, out);"), "}"),
                      "-cl-std=CL3.0 " + expression.options);
  const auto out = create(clCreateBuffer, context(), CL_MEM_WRITE_ONLY, results.size(), nullptr);
  std::vector<Owned<cl_mem>> buffers;
  for (const Column& input : inputs) {
    buffers.push_back(create_buffer(input.bytes.data(), input.bytes.size()));
    kernel.set(buffers.size(), buffers.back());
  }
  kernel.run({.global = {count / expression.width}}, out);
  check(clEnqueueReadBuffer(queue(), out, CL_TRUE, 0, results.size(), results.data(), 0, nullptr, nullptr));
}

void report_mismatch(const Expression& expression, const std::string& type, const std::vector<uint64_t>& inputs,
                     uint64_t result, uint64_t wanted) {
  std::string operands;
  for (const uint64_t input : inputs) operands += concat(" 0x", std::hex, input);
  ADD_FAILURE() << concat(expression.text, " on ", type, " of width ", expression.width, " with the bits", operands,
                          std::hex, " gives 0x", result, " and not 0x", wanted);
}

}  // namespace weft::test
