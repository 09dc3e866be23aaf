#include "compiler/transform/lower_printf.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <bit>

#include "abi/printf.h"
#include "abi/query.h"
#include "compiler/ir.h"

namespace weft::compiler {
namespace {

using namespace llvm;

constexpr unsigned word_bytes = 8;
constexpr unsigned max_elements = 16;

WeftPrintArgument describe(Type* type) {
  const unsigned elements = length_of(type);
  const unsigned bytes = type->isPointerTy() ? word_bytes : type->getScalarSizeInBits() / 8;
  if (!std::has_single_bit(bytes) || bytes > word_bytes || elements > max_elements) {
    return {.size = sizeof(WeftPrintArgument), .kind = WEFT_PRINT_OTHER};
  }
  WeftPrintKind kind = WEFT_PRINT_INTEGER;
  if (type->isPointerTy()) kind = WEFT_PRINT_POINTER;
  if (type->isFPOrFPVectorTy()) kind = WEFT_PRINT_FLOAT;
  return {.size = static_cast<uint16_t>(sizeof(WeftPrintArgument) + alignTo(uint64_t{bytes} * elements, word_bytes)),
          .kind = static_cast<uint16_t>(kind),
          .element_bytes = static_cast<uint16_t>(bytes),
          .elements = static_cast<uint16_t>(elements)};
}

unsigned packed_size(const CallInst& call) {
  unsigned size = 0;
  for (const Use& argument : drop_begin(call.args())) size += describe(argument->getType()).size;
  return size;
}

/// Every target can read constant memory through a generic pointer, though the language has no such cast.
Value* as_generic(IRBuilder<>& builder, Value* pointer) {
  return builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(WEFT_GENERIC));
}

void lower_call(CallInst& call, Value* packed) {
  IRBuilder<> builder(&call);
  const auto store = [&](Value* value, unsigned offset) {
    builder.CreateAlignedStore(value, builder.CreateConstInBoundsGEP1_32(builder.getInt8Ty(), packed, offset),
                               Align(word_bytes));
  };
  unsigned size = 0;
  for (Value* argument : drop_begin(call.args())) {
    const WeftPrintArgument header = describe(argument->getType());
    store(builder.getInt64(std::bit_cast<uint64_t>(header)), size);
    if (header.kind == WEFT_PRINT_POINTER) argument = as_generic(builder, argument);
    if (header.kind != WEFT_PRINT_OTHER) store(argument, size + sizeof header);
    size += header.size;
  }
  Type* integer = builder.getInt32Ty();
  FunctionCallee print = call.getModule()->getOrInsertFunction("__weft_printf", integer, builder.getPtrTy(WEFT_GENERIC),
                                                               builder.getPtrTy(), integer);
  cast<Function>(print.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
  CallInst* lowered =
      builder.CreateCall(print, {as_generic(builder, call.getArgOperand(0)), packed, builder.getInt32(size)});
  lowered->setCallingConv(CallingConv::SPIR_FUNC);
  replace(call, lowered);
}

}  // namespace

void lower_printf(llvm::Module& module) {
  Function* print = module.getFunction("printf");
  if (print == nullptr || !print->isDeclaration()) return;

  MapVector<Function*, SmallVector<CallInst*>> calls;
  for (User* user : print->users()) {
    if (auto* call = dyn_cast<CallInst>(user)) calls[call->getFunction()].push_back(call);
  }
  for (auto& [function, own_calls] : calls) {
    unsigned size = word_bytes;
    for (const CallInst* call : own_calls) size = std::max(size, packed_size(*call));
    IRBuilder<> entry(&function->getEntryBlock(), function->getEntryBlock().begin());
    Value* packed = entry.CreateAlloca(ArrayType::get(entry.getInt64Ty(), size / word_bytes));
    for (CallInst* call : own_calls) lower_call(*call, packed);
  }
  if (print->use_empty()) print->eraseFromParent();
}

}  // namespace weft::compiler
