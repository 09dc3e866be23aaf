// Runs an OpenCL C expression on each element of up to three arrays.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "builtins/numbers.h"

namespace weft::test {

struct Expression {
  std::string text;  // In `x`, `y` and `z`. It may use the variables `second`, of x's type, and `number`, of ints.
  int width = 1;     // Consecutive elements make up vectors of this width, which must divide their count.
  std::string options;
};

struct Column {
  std::string type;
  std::span<const std::byte> bytes;
};

void evaluate(const Expression& expression, size_t count, const std::vector<Column>& inputs,
              const std::string& result_type, std::span<std::byte> results);

void report_mismatch(const Expression& expression, const std::string& type, const std::vector<uint64_t>& inputs,
                     uint64_t result, uint64_t wanted);

template <class Result, class X, class... Others>
std::vector<Result> evaluate(const Expression& expression, const std::vector<X>& x,
                             const std::vector<Others>&... others) {
  std::vector<Result> results(x.size());
  evaluate(expression, x.size(),
           {{type_name<X>(), std::as_bytes(std::span(x))}, {type_name<Others>(), std::as_bytes(std::span(others))}...},
           type_name<Result>(), std::as_writable_bytes(std::span(results)));
  return results;
}

/// Expects `evaluate` to give `expected(x, y...)` for each element, and reports the first that differs.
template <class Expected, class X, class... Others>
void expect_each(const Expression& expression, Expected expected, const std::vector<X>& x,
                 const std::vector<Others>&... others) {
  using Result = std::invoke_result_t<Expected, X, Others...>;
  const std::vector<Result> results = evaluate<Result>(expression, x, others...);
  for (size_t i = 0; i < x.size(); ++i) {
    const Result wanted = expected(x[i], others[i]...);
    if (!same(results[i], wanted))
      return report_mismatch(expression, type_name<X>(), {bits_of(x[i]), bits_of(others[i])...}, bits_of(results[i]),
                             bits_of(wanted));
  }
}

}  // namespace weft::test
