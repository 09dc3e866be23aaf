#include "compiler/frontend/portable_ir.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <format>

namespace weft::compiler {

using namespace llvm;

StringRef source_name(const Function& function) {
  StringRef name = function.getName();
  size_t length = 0;
  if (!name.consume_front("_Z") || name.consumeInteger(10, length)) return function.getName();
  return name.take_front(length);
}

std::string name_for_log(const GlobalValue& value) {
  StringRef name = value.getName();
  name.consume_front("__clang_ocl_kern_imp_");
  return "'" + demangle(name) + "'";
}

std::string type_name(const Type* type, bool is_signed) {
  const unsigned bits = type->getScalarSizeInBits();
  std::string name;
  if (type->isFPOrFPVectorTy()) {
    name = bits == 16 ? "half" : bits == 32 ? "float" : "double";
  } else {
    name = is_signed ? "" : "u";
    name += bits <= 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  }
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) name += std::to_string(vector->getNumElements());
  return name;
}

std::string mangle_number_type(const Type* type, bool is_signed) {
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
    const std::string element = mangle_number_type(vector->getElementType(), is_signed);
    return element.empty() ? "" : std::format("Dv{}_{}", vector->getNumElements(), element);
  }
  if (!type->isIntegerTy()) return type->isHalfTy() ? "Dh" : type->isFloatTy() ? "f" : type->isDoubleTy() ? "d" : "";
  const unsigned bit_count = type->getIntegerBitWidth();
  if (!is_contained({8U, 16U, 32U, 64U}, bit_count)) return "";
  return {(is_signed ? "csil" : "htjm")[Log2_32(bit_count / 8)]};
}

std::string format_location(const Instruction& instruction) {
  const DILocation* location = instruction.getDebugLoc();
  if (location == nullptr || location->getLine() == 0) return format_location(*instruction.getFunction());
  return std::format("{}:{}:{}", location->getFilename().str(), location->getLine(), location->getColumn());
}

std::string format_location(const Function& function) {
  const DISubprogram* description = function.getSubprogram();
  return description != nullptr ? std::format("{}:{}", description->getFilename().str(), description->getLine()) : "";
}

CallInst* call_builtin(IRBuilderBase& builder, StringRef name, FunctionType* type, ArrayRef<Value*> arguments) {
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type);
  if (auto* function = dyn_cast<Function>(callee.getCallee()); function != nullptr && function->use_empty()) {
    function->setCallingConv(CallingConv::SPIR_FUNC);
    function->setConvergent();
    function->setDoesNotThrow();
  }
  CallInst* call = builder.CreateCall(callee, arguments);
  call->setCallingConv(CallingConv::SPIR_FUNC);
  return call;
}

SmallSetVector<GlobalObject*, 8> referenced_by(GlobalObject& object) {
  SmallSetVector<GlobalObject*, 8> found;
  SmallSetVector<User*, 16> constants;
  const auto scan = [&](User& user) {
    for (Value* operand : user.operands()) {
      if (auto* global = dyn_cast<GlobalObject>(operand)) {
        found.insert(global);
      } else if (isa<Constant>(operand) && !isa<ConstantData>(operand)) {
        constants.insert(cast<User>(operand));
      }
    }
  };
  if (auto* function = dyn_cast<Function>(&object)) {
    for (Instruction& instruction : instructions(*function)) scan(instruction);
  } else {
    scan(object);
  }
  for (size_t next = 0; next < constants.size();) scan(*constants[next++]);  // The list grows as it is read.
  return found;
}

}  // namespace weft::compiler
