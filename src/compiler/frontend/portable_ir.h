// Small facts about portable IR that the front end's files share.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/IRBuilder.h>

#include <string>

namespace weft::compiler {

inline constexpr const char* portable_triple = "spir64-unknown-unknown";

/// The function attribute that marks a kernel which the compiler made.
inline constexpr const char* hidden_attribute = "weft-hidden";

/// The function attribute, as Clang spells it, that is "true" where a kernel's groups must all be full.
inline constexpr const char* uniform_groups_attribute = "uniform-work-group-size";

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

/// The name that a function has in the source, without its parameters' types.
llvm::StringRef source_name(const llvm::Function& function);

/// The name in quotes, with the parameters' types where it is overloaded.
std::string name_for_log(const llvm::GlobalValue& value);

/// "uint4" and so on, for a number or a vector.
std::string type_name(const llvm::Type* type, bool is_signed);

/// The type as a mangled name has it; empty unless it is a number or a vector of OpenCL C.
std::string mangle_number_type(const llvm::Type* type, bool is_signed);

/// "file:line:column" or "file:line"; empty without debug information.
std::string format_location(const llvm::Instruction& instruction);
std::string format_location(const llvm::Function& function);

/// Calls a built-in function, and declares it if the module has not.
llvm::CallInst* call_builtin(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::FunctionType* type,
                             llvm::ArrayRef<llvm::Value*> arguments);

/// The functions and variables that the function's body or the variable's initialiser names.
llvm::SmallSetVector<llvm::GlobalObject*, 8> referenced_by(llvm::GlobalObject& object);

}  // namespace weft::compiler
