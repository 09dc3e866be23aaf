#include "compiler/inspect/check_builder.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/frontend/portable_ir.h"
#include "compiler/inspect/source_view.h"

namespace weft::compiler {

using namespace llvm;

CheckBuilder::CheckBuilder(Function& function, const Module& module, const KernelInfo& kernel, CheckedKernel& result)
    : IRBuilder<>(&function.front(), function.front().begin()),
      function(function),
      kernel(kernel),
      result(result),
      provenance(function, kernel, module.globals_bytes, result.objects),
      group(linear(WEFT_GROUP_ID, WEFT_NUM_GROUPS)),
      place_in_group(linear(WEFT_LOCAL_ID, WEFT_LOCAL_SIZE)),
      group_size(getInt64(1)),
      epochs(CreateAlloca(getInt64Ty())),
      barrier_count(CreateAlloca(getInt32Ty())) {
  for (unsigned d = 0; d < 3; ++d) group_size = CreateMul(query(WEFT_LOCAL_SIZE, d), group_size);
  CreateStore(getInt64(0), epochs);
  CreateStore(getInt32(0), barrier_count);
}

Value* CheckBuilder::query(WeftQuery what, unsigned dimension) {
  auto* type = FunctionType::get(getInt64Ty(), {getInt32Ty(), getInt32Ty()}, false);
  return call_builtin(*this, "__weft_query", type, {getInt32(what), getInt32(dimension)});
}

Value* CheckBuilder::linear(WeftQuery id, WeftQuery size) {
  Value* sum = query(id, 2);
  for (const unsigned d : {1, 0}) {
    Value* scaled = CreateMul(sum, query(size, d));
    sum = CreateAdd(scaled, query(id, d));
  }
  return sum;
}

Value* CheckBuilder::limit_word(uint32_t object, size_t offset) const {
  const size_t earlier = count_if(ArrayRef(result.objects).take_front(object), [&](const CheckedObject& other) {
    return other.argument && has_limits(kernel.args[*other.argument]);
  });
  return header_word(sizeof(CheckHeader) + earlier * sizeof(ArgumentLimits) + offset);
}

uint32_t CheckBuilder::add_site(CheckSite site, const Instruction& instruction) {
  site.place = place_of(instruction.getDebugLoc());
  result.sites.push_back(std::move(site));
  return result.sites.size() - 1;
}

Value* CheckBuilder::call_hook(size_t hook, uint32_t site, Value* object, Value* offset, Value* detail) {
  Type* word = getInt64Ty();
  const auto widened = [&](Value* value) { return value ? CreateZExt(value, word) : getInt64(0); };
  CallInst* call = CreateCall(
      FunctionType::get(getInt32Ty(), SmallVector<Type*>(6, word), false),
      CreateIntToPtr(header_word(hook), getPtrTy()),
      {header_word(offsetof(CheckHeader, context)), CreateOr(CreateShl(widened(object), 32), site), widened(offset),
       CreateAdd(CreateShl(group, local_id_bits), place_in_group), CreateLoad(word, epochs), widened(detail)});
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

void CheckBuilder::fault_if(Value* condition, uint32_t site, Value* object, Value* offset, Value* detail) {
  Instruction* next = &*GetInsertPoint();
  SetInsertPoint(SplitBlockAndInsertIfThen(condition, next->getIterator(), false,
                                           MDBuilder(getContext()).createUnlikelyBranchWeights()));
  call_hook(offsetof(CheckHeader, fault), site, object, offset, detail);
  SetInsertPoint(next);
}

}  // namespace weft::compiler
