// The maths functions, their bounds in the specification, and their values from the C library in a wider type.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace weft::test {

enum class Operands { one, two, with_int };

struct MathsFunction {
  std::string name;
  Operands operands;
  double ulps;  // In float and double. 0.5 is correct rounding.
  double half_ulps;
  double (*in_double)(double x, double y);
  long double (*in_long_double)(long double x, long double y);
};

inline std::ostream& operator<<(std::ostream& stream, const MathsFunction& function) { return stream << function.name; }

const std::vector<MathsFunction>& maths_functions();
const MathsFunction& maths_function(const std::string& name);

}  // namespace weft::test
