#pragma once

#include <string>
#include <vector>

namespace clang {
class Preprocessor;
class Token;
}  // namespace clang

namespace llvm {
class Module;
}

namespace weft::compiler {

/// A pragma or an attribute of AMD's or Intel's FPGA compilers. None changes what a kernel computes.
struct FpgaHint {
  std::string text;      // "HLS pipeline II=1", "xcl_array_partition(cyclic,4,1)"
  std::string variable;  // The array in whose declaration an attribute stands.
  std::string file;
  unsigned line = 0, column = 0;
};

/// Takes the hints out of a program as it is parsed, so that Clang has nothing to say about them.
class FpgaHintReader {
 public:
  explicit FpgaHintReader(clang::Preprocessor& preprocessor);

  /// Takes each token that the parser gets. Those of a hint become commas, which an attribute list may have any of.
  void see(clang::Token& token);

  void store_in(llvm::Module& module) const;

 private:
  class Pragma;
  void begin(const clang::Token& token);
  void extend(const clang::Token& token);
  void follow_declarations(const clang::Token& token);

  clang::Preprocessor& preprocessor_;
  std::vector<FpgaHint> hints_;
  int depth_ = -1;  // Of parentheses within `__attribute__`; -1 outside.
  bool is_in_hint_ = false;
  std::string_view previous_name_, array_;  // The last array declared in this statement.
  size_t first_unclaimed_ = 0;              // The hints from here on may belong to an array that is yet to come.
};

/// What `store_in` left.
std::vector<FpgaHint> fpga_hints_of(const llvm::Module& module);

}  // namespace weft::compiler
