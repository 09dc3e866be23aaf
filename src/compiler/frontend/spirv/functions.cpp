// Functions and their control flow.
#include <llvm/IR/CFG.h>

#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

void describe_parameter(Lowering& in, const Op& op, Argument& parameter) {
  const auto has = [&](spv::FunctionParameterAttribute attribute) {
    return in.reader.has_attribute(op.result, attribute);
  };
  AttrBuilder attributes(parameter.getContext());
  if (in.type_of(op.result).code == spv::OpTypePointer) {
    if (has(spv::FunctionParameterAttributeNoAlias) ||
        in.reader.decoration(op.result, spv::DecorationRestrict) != nullptr) {
      attributes.addAttribute(Attribute::NoAlias);
    }
    if (has(spv::FunctionParameterAttributeByVal)) {
      Type* type = in.type(in.pointee_of(op.result));
      in.size_of(type);
      attributes.addByValAttr(type);
      attributes.addAlignmentAttr(
          std::max(declared_alignment(in, op.result), in.module.getDataLayout().getABITypeAlign(type)));
    }
  }
  parameter.addAttrs(attributes);
}

/// `ops` runs from an OpFunction to its end.
void declare(Lowering& in, std::span<const Op> ops) {
  const Op& head = ops.front();
  Function* function =
      Function::Create(cast<FunctionType>(in.type(head[1])), GlobalValue::InternalLinkage, "", in.module);
  set_linkage(in, head.result, *function);
  function->setCallingConv(CallingConv::SPIR_FUNC);
  function->setConvergent();
  function->setDoesNotThrow();
  if ((head[0] & spv::FunctionControlDontInlineMask) != 0) function->addFnAttr(Attribute::NoInline);
  in.define(head.result, function);

  unsigned count = 0;
  for (const Op& op : ops) {
    if (op.code == spv::OpFunctionParameter) {
      require(count < function->arg_size(), invalid, "a function has too many parameters");
      Argument* parameter = function->getArg(count++);
      describe_parameter(in, op, *parameter);
      in.define(op.result, parameter);
    } else if (op.code == spv::OpLabel) {
      in.define(op.result, BasicBlock::Create(function->getContext(), "", function));
    }
  }
}

BasicBlock* block(Lowering& in, Id label) {
  auto* found = dyn_cast<BasicBlock>(in.value(label));
  require(found != nullptr, invalid, "the id ", label, " is not a label");
  return found;
}

void lower_switch(Lowering& in, const Op& op) {
  Value* selector = in.value(op[0]);
  const unsigned bits = selector->getType()->getIntegerBitWidth();
  const size_t literal_words = bits > 32 ? 2 : 1;
  SwitchInst* result = in.builder.CreateSwitch(selector, block(in, op[1]));
  for (size_t at = 2; at < op.size(); at += literal_words + 1) {
    const uint64_t literal = op[at] | (literal_words == 2 ? uint64_t{op[at + 1]} << 32 : 0);
    result->addCase(in.builder.getInt(APInt(64, literal).trunc(bits)), block(in, op[at + literal_words]));
  }
}

Value* lower_call(Lowering& in, const Op& op) {
  SmallVector<Value*> arguments;
  for (const Id argument : op.from(1)) arguments.push_back(in.value(argument));
  return call_function(in, *in.function(op[0]), arguments);
}

/// SPIR-V names each predecessor once, and LLVM once for each edge.
void fill_phi(Lowering& in, const Op& op) {
  auto* phi = cast<PHINode>(in.value(op.result));
  SmallDenseMap<BasicBlock*, Value*> incoming;
  for (size_t at = 0; at < op.size(); at += 2) incoming[block(in, op[at + 1])] = in.value(op[at]);
  for (BasicBlock* predecessor : predecessors(phi->getParent())) {
    phi->addIncoming(incoming.lookup_or(predecessor, UndefValue::get(phi->getType())), predecessor);
  }
}

Value* lower_in_function(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  switch (op.code) {
    case spv::OpPhi: return builder.CreatePHI(in.type(op.type), op.size() / 2);
    case spv::OpBranch: return builder.CreateBr(block(in, op[0]));
    case spv::OpBranchConditional: return builder.CreateCondBr(in.value(op[0]), block(in, op[1]), block(in, op[2]));
    case spv::OpSwitch: lower_switch(in, op); return nullptr;
    case spv::OpReturn: return builder.CreateRetVoid();
    case spv::OpReturnValue: return builder.CreateRet(in.value(op[0]));
    case spv::OpUnreachable: return builder.CreateUnreachable();
    case spv::OpFunctionCall: return lower_call(in, op);
    case spv::OpUndef: return UndefValue::get(in.type(op.type));
    case spv::OpExpectKHR: return in.value(op[0]);
    // Hints.
    case spv::OpAssumeTrueKHR:
    case spv::OpLifetimeStart:
    case spv::OpLifetimeStop:
    case spv::OpLoopMerge:
    case spv::OpSelectionMerge:
    case spv::OpLine:
    case spv::OpNoLine:
    case spv::OpNop: return nullptr;
    default: return lower_instruction(in, op);
  }
}

void define(Lowering& in, std::span<const Op> ops) {
  in.built_in_variables.clear();
  in.builder.ClearInsertionPoint();
  for (const Op& op : ops) {
    if (op.code == spv::OpLabel) {
      in.builder.SetInsertPoint(block(in, op.result));
    } else if (in.builder.GetInsertBlock() != nullptr) {
      Value* result = lower_in_function(in, op);
      if (op.result != 0) in.define(op.result, result);
    }
  }
  for (const Op& op : ops) {
    if (op.code == spv::OpPhi) fill_phi(in, op);
  }
}

}  // namespace

Value* call_function(Lowering& in, Function& callee, ArrayRef<Value*> arguments) {
  CallInst* call = in.builder.CreateCall(&callee, arguments);
  call->setCallingConv(callee.getCallingConv());
  call->setAttributes(callee.getAttributes().removeFnAttributes(callee.getContext()));
  return call;
}

void lower_functions(Lowering& in, std::span<const Op> ops) {
  std::vector<std::span<const Op>> functions;
  const Op* head = nullptr;
  for (const Op& op : ops) {
    if (op.code == spv::OpFunction) head = &op;
    if (op.code == spv::OpFunctionEnd) functions.emplace_back(head, &op);
  }
  for (const auto function : functions) declare(in, function);
  for (const auto function : functions) define(in, function);
}

}  // namespace weft::compiler::spirv
