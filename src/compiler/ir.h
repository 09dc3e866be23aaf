// Small questions about LLVM's IR, and changes to it, that all stages share.
#pragma once

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/raw_ostream.h>

#include <string>

namespace weft::compiler {

/// The function attribute that marks what came from the built-in library.
inline constexpr const char* builtin_attribute = "weft-builtin";

inline bool is_builtin_function(const llvm::Function& function) { return function.hasFnAttribute(builtin_attribute); }

inline bool is_scalar(const llvm::Type* type) { return !type->isAggregateType() && !type->isVectorTy(); }

/// A vector's number of elements; 1 for any other type.
inline unsigned length_of(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

/// Erases the instruction, and gives its users the value instead.
inline void replace(llvm::Instruction& instruction, llvm::Value* with) {
  instruction.replaceAllUsesWith(with);
  instruction.eraseFromParent();
}

inline std::string text_of(const llvm::DiagnosticInfo& diagnostic) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic.print(printer);
  return text;
}

}  // namespace weft::compiler
