#include "compiler/frontend/lower_intrinsics.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <format>

#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/wide_conversions.h"
#include "compiler/ir.h"
#include "compiler/library.h"

namespace weft::compiler {
namespace {

using namespace llvm;

/// The built-in function that takes the same operands as the intrinsic and computes the same; empty if none does.
StringRef get_builtin_name(Intrinsic::ID intrinsic) {
  switch (intrinsic) {
    case Intrinsic::acos:
    case Intrinsic::asin:
    case Intrinsic::atan:
    case Intrinsic::atan2:
    case Intrinsic::cos:
    case Intrinsic::cosh:
    case Intrinsic::exp:
    case Intrinsic::exp10:
    case Intrinsic::exp2:
    case Intrinsic::ldexp:
    case Intrinsic::log:
    case Intrinsic::log10:
    case Intrinsic::log2:
    case Intrinsic::pow:
    case Intrinsic::round:
    case Intrinsic::sin:
    case Intrinsic::sinh:
    case Intrinsic::tan:
    case Intrinsic::tanh: return Intrinsic::getBaseName(intrinsic).split('.').second;
    case Intrinsic::powi: return "pown";
    case Intrinsic::nearbyint: return "rint";
    case Intrinsic::maxnum:
    case Intrinsic::maximumnum: return "fmax";
    case Intrinsic::minnum:
    case Intrinsic::minimumnum: return "fmin";
    default: return "";
  }
}

/// Null if the library has no such overload. A pointer in `arguments` points to a `pointee`.
Value* call_maths_builtin(IRBuilder<>& builder, StringRef name, Type* result, ArrayRef<Value*> arguments,
                          Type* pointee = nullptr) {
  std::string symbol = std::format("_Z{}{}", name.size(), name.str());
  SmallVector<Type*> parameters;
  for (const Value* argument : arguments) {
    Type* type = parameters.emplace_back(argument->getType());
    if (type->isPointerTy() && pointee != nullptr) {
      symbol += std::format("PU3AS{}", type->getPointerAddressSpace());
      type = pointee;
    }
    const std::string mangled_type = mangle_number_type(type, /*is_signed=*/true);
    if (mangled_type.empty()) return nullptr;
    symbol += mangled_type;
  }
  if (!is_builtin(symbol)) return nullptr;
  return call_builtin(builder, symbol, FunctionType::get(result, parameters, false), arguments);
}

/// For an intrinsic that returns a pair, where the built-in returns the first value and stores the second.
Value* lower_pair_result(IRBuilder<>& builder, IntrinsicInst& call, StringRef name) {
  BasicBlock& entry = call.getFunction()->getEntryBlock();
  Type* second_type = call.getType()->getStructElementType(1);
  Value* second = IRBuilder<>(&entry, entry.begin()).CreateAlloca(second_type);
  Value* operand = call.getArgOperand(0);
  Value* first = call_maths_builtin(builder, name, operand->getType(), {operand, second}, second_type);
  if (first == nullptr) return nullptr;
  Value* pair = builder.CreateInsertValue(PoisonValue::get(call.getType()), first, 0);
  return builder.CreateInsertValue(pair, builder.CreateLoad(second_type, second), 1);
}

Value* lower_extremum(IRBuilder<>& builder, StringRef name, bool propagates_nan, Value* left, Value* right) {
  Value* result = call_maths_builtin(builder, name, left->getType(), {left, right});
  if (result == nullptr || !propagates_nan) return result;
  return builder.CreateSelect(builder.CreateFCmpUNO(left, right), ConstantFP::getQNaN(left->getType()), result);
}

Value* lower_extremum_reduction(IRBuilder<>& builder, StringRef name, bool propagates_nan, Value* vector) {
  Value* result = builder.CreateExtractElement(vector, uint64_t{0});
  for (unsigned index = 1; result != nullptr && index < length_of(vector->getType()); ++index) {
    result = lower_extremum(builder, name, propagates_nan, result, builder.CreateExtractElement(vector, index));
  }
  return result;
}

Value* lower_rounding_to_integer(IRBuilder<>& builder, IntrinsicInst& call, StringRef name) {
  Value* operand = call.getArgOperand(0);
  Value* rounded = call_maths_builtin(builder, name, operand->getType(), {operand});
  return rounded != nullptr ? builder.CreateFPToSI(rounded, call.getType()) : nullptr;
}

/// Null where the call stays.
Value* lower_intrinsic(IRBuilder<>& builder, IntrinsicInst& call) {
  const SmallVector<Value*> operands(call.args());
  switch (call.getIntrinsicID()) {
    case Intrinsic::frexp: return lower_pair_result(builder, call, "frexp");
    case Intrinsic::modf: return lower_pair_result(builder, call, "modf");
    case Intrinsic::sincos: return lower_pair_result(builder, call, "sincos");
    case Intrinsic::lround:
    case Intrinsic::llround: return lower_rounding_to_integer(builder, call, "round");
    case Intrinsic::lrint:
    case Intrinsic::llrint: return lower_rounding_to_integer(builder, call, "rint");
    case Intrinsic::maximum: return lower_extremum(builder, "fmax", true, operands[0], operands[1]);
    case Intrinsic::minimum: return lower_extremum(builder, "fmin", true, operands[0], operands[1]);
    case Intrinsic::vector_reduce_fmax: return lower_extremum_reduction(builder, "fmax", false, operands[0]);
    case Intrinsic::vector_reduce_fmin: return lower_extremum_reduction(builder, "fmin", false, operands[0]);
    case Intrinsic::vector_reduce_fmaximum: return lower_extremum_reduction(builder, "fmax", true, operands[0]);
    case Intrinsic::vector_reduce_fminimum: return lower_extremum_reduction(builder, "fmin", true, operands[0]);
    case Intrinsic::annotation:
    case Intrinsic::canonicalize:
    case Intrinsic::ptr_annotation: return operands[0];
    // The answers to these two would otherwise depend on how far a variant is optimised.
    case Intrinsic::is_constant: return builder.getFalse();
    case Intrinsic::objectsize:
      return cast<Constant>(operands[1])->isNullValue() ? Constant::getAllOnesValue(call.getType())
                                                        : Constant::getNullValue(call.getType());
    default:
      const StringRef name = get_builtin_name(call.getIntrinsicID());
      return name.empty() ? nullptr : call_maths_builtin(builder, name, call.getType(), operands);
  }
}

/// `__asm__ volatile("" ::: "memory")` has no instruction, and only keeps the compiler from reordering accesses.
bool is_compiler_barrier(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->isInlineAsm() && call->getType()->isVoidTy() &&
         cast<InlineAsm>(call->getCalledOperand())->getAsmString().trim().empty();
}

void lower_instruction(Instruction& instruction) {
  auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (intrinsic != nullptr &&
      is_contained({Intrinsic::prefetch, Intrinsic::var_annotation}, intrinsic->getIntrinsicID())) {
    intrinsic->eraseFromParent();
    return;
  }
  IRBuilder<> builder(&instruction);
  Value* replacement = nullptr;
  if (intrinsic != nullptr) {
    replacement = lower_intrinsic(builder, *intrinsic);
  } else if (instruction.getOpcode() == Instruction::FRem) {
    replacement = call_maths_builtin(builder, "fmod", instruction.getType(), to_vector(instruction.operand_values()));
  } else if (is_compiler_barrier(instruction)) {
    replacement = builder.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
  }
  if (replacement != nullptr) replace(instruction, replacement);
}

/// The built-in function that corresponds to a function of <math.h> for which Clang has no intrinsic; or empty.
StringRef get_builtin_name(StringRef c_name) {
  constexpr StringLiteral names =
      "acosh asinh atanh cbrt erf erfc expm1 fdim hypot ilogb lgamma log1p logb nextafter remainder remquo scalbn "
      "tgamma";
  for (const StringRef name : split(names, ' ')) {
    StringRef suffix = c_name;
    if (suffix.consume_front(name) && is_contained({"", "f", "l"}, suffix)) return name == "scalbn" ? "ldexp" : name;
  }
  return "";
}

}  // namespace

void lower_intrinsics(llvm::Module& module) {
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) lower_instruction(instruction);
    lower_wide_conversions(function);
  }
}

void lower_c_maths_calls(llvm::Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    const StringRef name = function.isDeclaration() ? get_builtin_name(function.getName()) : "";
    if (name.empty()) continue;
    for (User* user : to_vector(function.users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (call == nullptr || call->arg_empty()) continue;
      IRBuilder<> builder(call);
      Type* result = name == "ilogb" ? builder.getInt32Ty() : call->getArgOperand(0)->getType();
      if (result != call->getType()) continue;
      const SmallVector<Value*> arguments(call->args());
      if (Value* replacement = call_maths_builtin(builder, name, result, arguments, builder.getInt32Ty())) {
        replace(*call, replacement);
      }
    }
    if (function.use_empty()) function.eraseFromParent();
  }
}

}  // namespace weft::compiler
