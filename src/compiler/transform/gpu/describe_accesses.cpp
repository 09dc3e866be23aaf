#include "compiler/transform/gpu/describe_accesses.h"

#include <llvm/IR/InstIterator.h>

#include "abi/query.h"
#include "compiler/analysis/item.h"
#include "compiler/transform/annotate_objects.h"
#include "compiler/transform/isolate_kernel.h"

namespace weft::compiler {

using namespace llvm;

namespace {

void align_pixel(Instruction& access) {
  if (!isa<LoadInst, StoreInst>(access)) return;
  const uint64_t bytes = access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
  // Narrower parts of a pixel keep to their own size too.
  const bool is_whole = !getLoadStoreType(&access)->isVectorTy() || bytes == 16;
  if (is_whole && isPowerOf2_64(bytes)) setLoadStoreAlignment(&access, Align(bytes));
}

/// Loads a buffer argument as a global pointer, which one to constant memory is too.
void describe_buffer(Instruction& argument, bool is_aligned) {
  IRBuilder<> b(&argument);
  LoadInst* address = load_from_record(b, b.getPtrTy(WEFT_GLOBAL), record_offset(&argument).value_or(0));
  if (is_aligned)
    address->setMetadata(LLVMContext::MD_align, MDNode::get(b.getContext(), ConstantAsMetadata::get(b.getInt64(16))));
  replace(argument, b.CreateAddrSpaceCast(address, argument.getType()));
}

}  // namespace

void read_record_directly(Function& item) {
  for (Instruction& load : instructions(item)) {
    const std::optional<uint64_t> offset = record_offset(&load);
    if (!offset || getLoadStoreAddressSpace(&load) == WEFT_CONSTANT) continue;
    IRBuilder<> builder(&load);
    load.setOperand(0, builder.CreateInBoundsPtrAdd(param(item, Param::record), builder.getInt64(*offset)));
  }
}

void describe_accesses(Function& item, const KernelInfo& kernel, const Facts& facts) {
  LLVMContext& context = item.getContext();
  SmallVector<Instruction*> buffers;
  const bool sees_all_writes = !follows_pointers(item, kernel);
  for (Instruction& access : instructions(item)) {
    const Value* pointer = accessed_pointer(access);
    if (!pointer) continue;
    if (record_offset(&access)) {
      if (access.getType()->isPointerTy() && argument_behind(&access, kernel)) buffers.push_back(&access);
      continue;
    }
    const std::optional<size_t> argument = argument_behind(pointer, kernel);
    if (argument && kernel.args[*argument].kind == ArgKind::image) align_pixel(access);
    const bool is_unwritten = pointer->getType()->getPointerAddressSpace() == WEFT_CONSTANT ||
                              (argument && sees_all_writes && !kernel.args[*argument].may_write &&
                               (facts.traits.overlapping & Traits::bit_of(*argument)) == 0);
    if (is_unwritten && isa<LoadInst>(access) && cast<LoadInst>(access).isSimple()) {
      access.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(context, {}));
    }
  }
  for (Instruction* buffer : buffers) describe_buffer(*buffer, facts.traits.aligned_buffers);
}

}  // namespace weft::compiler
