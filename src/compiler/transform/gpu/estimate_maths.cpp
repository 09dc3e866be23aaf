#include "compiler/transform/gpu/estimate_maths.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

#include <numbers>

#include "compiler/facts.h"
#include "compiler/ir.h"

namespace weft::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

enum class When : uint8_t { always, inexact, relaxed };

/// A function as `after * instruction(before * x)`.
struct Estimate {
  StringLiteral name;
  Intrinsic::ID instruction;
  When when = When::always;
  double before = 1, after = 1;
};

constexpr double ln2 = std::numbers::ln2, ln10 = std::numbers::ln10;

constexpr Estimate estimates[] = {
    {"sqrt", Intrinsic::nvvm_sqrt_approx_f, When::inexact},
    {"rsqrt", Intrinsic::nvvm_rsqrt_approx_f},
    {"exp2", Intrinsic::nvvm_ex2_approx},
    {"exp", Intrinsic::nvvm_ex2_approx, When::relaxed, 1 / ln2},
    {"log", Intrinsic::nvvm_lg2_approx_f, When::relaxed, 1, ln2},
    {"log2", Intrinsic::nvvm_lg2_approx_f, When::relaxed},
    {"__relaxed_sin", Intrinsic::nvvm_sin_approx_f},
    {"__relaxed_cos", Intrinsic::nvvm_cos_approx_f},
    {"half_divide", Intrinsic::nvvm_div_full},
    {"half_rsqrt", Intrinsic::nvvm_rsqrt_approx_f},
    {"half_sqrt", Intrinsic::nvvm_sqrt_approx_f},
    {"native_cos", Intrinsic::nvvm_cos_approx_ftz_f},
    {"native_divide", Intrinsic::nvvm_div_approx_ftz_f},
    {"native_exp", Intrinsic::nvvm_ex2_approx_ftz, When::always, 1 / ln2},
    {"native_exp2", Intrinsic::nvvm_ex2_approx_ftz},
    {"native_exp10", Intrinsic::nvvm_ex2_approx_ftz, When::always, ln10 / ln2},
    {"native_log", Intrinsic::nvvm_lg2_approx_f, When::always, 1, ln2},
    {"native_log2", Intrinsic::nvvm_lg2_approx_f},
    {"native_log10", Intrinsic::nvvm_lg2_approx_f, When::always, 1, ln2 / ln10},
    {"native_recip", Intrinsic::nvvm_rcp_approx_ftz_f},
    {"native_rsqrt", Intrinsic::nvvm_rsqrt_approx_ftz_f},
    {"native_sin", Intrinsic::nvvm_sin_approx_ftz_f},
    {"native_sqrt", Intrinsic::nvvm_sqrt_approx_ftz_f},
};

constexpr Estimate division{"", Intrinsic::nvvm_div_full};

const Estimate* estimate_of(const Instruction& instruction, bool relaxed_math) {
  if (!instruction.getType()->getScalarType()->isFloatTy()) return nullptr;
  const bool may_be_inexact = instruction.hasMetadata(LLVMContext::MD_fpmath);
  if (instruction.getOpcode() == Instruction::FDiv) return may_be_inexact ? &division : nullptr;
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || !is_builtin_function(*callee)) return nullptr;
  const Estimate* found = std::ranges::find(estimates, callee->getName().split('(').first, &Estimate::name);
  if (found == std::end(estimates)) return nullptr;
  return found->when == When::always || (found->when == When::inexact ? may_be_inexact : relaxed_math) ? found
                                                                                                       : nullptr;
}

Value* build_scalar(IRBuilder<>& b, const Estimate& estimate, SmallVector<Value*> operands) {
  if (const auto* divisor = dyn_cast<ConstantFP>(operands.back()); divisor && operands.size() == 2) {
    const APFloat inverse = APFloat(1.0F) / divisor->getValueAPF();
    if (inverse.isNormal()) return b.CreateFMul(operands[0], ConstantFP::get(b.getContext(), inverse));
  }
  const auto scaled = [&](Value* value, double factor) {
    return factor == 1 ? value : b.CreateFMul(value, ConstantFP::get(b.getFloatTy(), factor));
  };
  operands[0] = scaled(operands[0], estimate.before);
  return scaled(b.CreateIntrinsic(b.getFloatTy(), estimate.instruction, operands), estimate.after);
}

Value* build(Instruction& exact, const Estimate& estimate) {
  IRBuilder<> b(&exact);
  SmallVector<Value*> operands(exact.operand_values());
  if (isa<CallInst>(exact)) operands.pop_back();
  const auto* vector = dyn_cast<FixedVectorType>(exact.getType());
  if (!vector) return build_scalar(b, estimate, operands);
  Value* result = PoisonValue::get(exact.getType());
  for (unsigned i = 0; i < vector->getNumElements(); ++i) {
    SmallVector<Value*> elements;
    for (Value* operand : operands) elements.push_back(b.CreateExtractElement(operand, i));
    result = b.CreateInsertElement(result, build_scalar(b, estimate, elements), i);
  }
  return result;
}

/// Whether unrolling or following a branch could leave the value a constant.
bool may_become_constant(const Value* value, DenseMap<const Value*, bool>& known) {
  const auto* step = dyn_cast<Instruction>(value);
  if (!step) return isa<Constant>(value);
  if (const auto [entry, is_new] = known.try_emplace(value, true); !is_new) return entry->second;
  const auto may = [&](const Value* operand) { return may_become_constant(operand, known); };
  bool result = !step->mayReadFromMemory() && !(isa<CallInst>(step) && cast<CallInst>(step)->arg_empty());
  if (result)
    result = isa<PHINode, SelectInst>(step) ? any_of(step->operand_values(), may) : all_of(step->operand_values(), may);
  return known[value] = result;
}

/// A sum of squares plus a normal constant, as under the root of a softened distance.
bool is_never_subnormal(const Value* value) {
  const APFloat* least = nullptr;
  const Value* rest = nullptr;
  return match(value, m_FAdd(m_Value(rest), m_APFloat(least))) && least->isNormal() && !least->isNegative() &&
         cannotBeOrderedLessThanZero(rest, SimplifyQuery(cast<Instruction>(value)->getDataLayout()));
}

}  // namespace

void use_estimates(llvm::Module& module, bool relaxed_math) {
  for (Function& function : module) {
    if (is_builtin_function(function)) continue;
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      const Estimate* estimate = estimate_of(instruction, relaxed_math);
      if (!estimate) continue;
      replace(instruction, build(instruction, *estimate));
    }
  }
}

bool has_estimates(llvm::Module& module, bool relaxed_math) {
  return any_of(module, [&](Function& function) {
    return !is_builtin_function(function) &&
           any_of(instructions(function), [&](const Instruction& step) { return estimate_of(step, relaxed_math); });
  });
}

void settle_estimates(Function& entry) {
  DenseMap<const Value*, bool> known;
  Value* zero = nullptr;
  for (Instruction& instruction : instructions(entry)) {
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (!call ||
        !is_contained(map_range(estimates, [](const Estimate& e) { return e.instruction; }), call->getIntrinsicID()))
      continue;
    Use& operand = call->getArgOperandUse(call->arg_size() - 1);
    if (call->getIntrinsicID() == Intrinsic::nvvm_rsqrt_approx_f && is_never_subnormal(operand)) {
      call->setCalledFunction(Intrinsic::getOrInsertDeclaration(entry.getParent(), Intrinsic::nvvm_rsqrt_approx_ftz_f));
    }
    if (!may_become_constant(operand, known)) continue;
    IRBuilder<> b(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    if (!zero)
      zero = b.CreateLoad(b.getInt32Ty(), b.CreatePtrAdd(entry.getArg(0), b.getInt64(offsetof(LaunchHeader, unused))));
    b.SetInsertPoint(call);
    operand = b.CreateBitCast(b.CreateXor(b.CreateBitCast(operand, b.getInt32Ty()), zero), b.getFloatTy());
  }
}

}  // namespace weft::compiler
