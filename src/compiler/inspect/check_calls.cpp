// The checks on calls to built-ins: images and barriers.

#include <CL/cl.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/image.h"
#include "compiler/cpu_variant.h"
#include "compiler/inspect/check_builder.h"
#include "compiler/inspect/source_view.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr unsigned local_fence = 1, global_fence = 2;  // CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE

/// The fields of WeftImage that bound each coordinate.
SmallVector<size_t, 3> extent_fields(cl_mem_object_type type) {
  constexpr size_t width = offsetof(WeftImage, width), height = offsetof(WeftImage, height);
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {width, offsetof(WeftImage, layers)};
    case CL_MEM_OBJECT_IMAGE2D: return {width, height};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return {width, height, offsetof(WeftImage, layers)};
    case CL_MEM_OBJECT_IMAGE3D: return {width, height, offsetof(WeftImage, depth)};
    default: return {width};
  }
}

/// Two rows of a word for each work-item, and one more that repeats the first.
GlobalVariable* barrier_marks(CheckBuilder& b, uint64_t row_length) {
  llvm::Module& module = *b.function.getParent();
  Type* type = ArrayType::get(b.getInt32Ty(), 2 * row_length);
  return module.getOrInsertGlobal("__weft_barrier_marks", type, [&] {
    return new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
                              "__weft_barrier_marks", nullptr, GlobalValue::NotThreadLocal, WEFT_LOCAL);
  });
}

void advance_epochs(CheckBuilder& b, Value* flags) {
  flags = b.CreateZExt(flags, b.getInt64Ty());
  Value* local = b.CreateAnd(flags, local_fence);
  Value* step = b.CreateOr(b.CreateShl(b.CreateAnd(flags, global_fence), 31), local);
  b.CreateStore(b.CreateAdd(b.CreateLoad(b.getInt64Ty(), b.epochs), step), b.epochs);
}

}  // namespace

/// The built-ins never leave an image's memory, so this only reports. A sampler's addressing mode, unless it is
/// CLK_ADDRESS_NONE, gives every coordinate a meaning, and a sampler always clamps the layer.
void check_image(CheckBuilder& b, CallInst& call) {
  const bool writes = builtin_name(call).starts_with("write_image");
  if (!writes && !builtin_name(call).starts_with("read_image")) return;
  Value* image = call.getArgOperand(0);
  const Provenance::Numbers objects = b.provenance.objects_of(image);
  const std::optional<size_t> argument = objects.size() == 1 ? b.result.objects[objects[0]].argument : std::nullopt;
  if (!argument) return;

  b.SetInsertPoint(&call);
  const bool has_sampler = call.getArgOperand(1)->getType()->isPointerTy();
  Value* sampler = has_sampler ? b.CreatePtrToInt(call.getArgOperand(1), b.getInt32Ty()) : b.getInt32(0);
  Value* coordinates = call.getArgOperand(has_sampler ? 2 : 1);
  std::array<Value*, 3> at{b.getInt32(0), b.getInt32(0), b.getInt32(0)};
  Value* is_outside = b.getFalse();
  for (const auto [d, field] : enumerate(extent_fields(b.kernel.args[*argument].image_type))) {
    Value* extent = b.CreateLoad(b.getInt32Ty(), b.CreatePtrAdd(image, b.getInt64(field)));
    at[d] = coordinates->getType()->isVectorTy() ? b.CreateExtractElement(coordinates, d) : coordinates;
    if (Type* real = at[d]->getType(); real->isFloatingPointTy()) {
      Value* scaled = b.CreateFMul(at[d], b.CreateSIToFP(extent, real));
      at[d] = b.CreateSelect(b.CreateIsNull(b.CreateAnd(sampler, WEFT_SAMPLER_NORMALIZED)), at[d], scaled);
      at[d] = b.CreateFPToSI(b.CreateUnaryIntrinsic(Intrinsic::floor, at[d]), b.getInt32Ty());
    }
    if (!has_sampler || field != offsetof(WeftImage, layers)) {
      is_outside = b.CreateOr(b.CreateICmpUGE(at[d], extent), is_outside);
    }
  }
  Value* row = b.CreateShl(b.CreateZExt(at[1], b.getInt64Ty()), 32);
  Value* x_and_y = b.CreateOr(b.CreateZExt(at[0], b.getInt64Ty()), row);
  b.fault_if(b.CreateAnd(b.CreateIsNull(b.CreateAnd(sampler, WEFT_SAMPLER_ADDRESS_MASK)), is_outside),
             b.add_site({.kind = CheckSite::image, .reads = !writes, .writes = writes}, call), b.getInt32(objects[0]),
             x_and_y, at[2]);
}

/// Each work-item leaves a mark that names the launch, the group, the barrier and how many it has passed, and after
/// the barrier compares it with the next work-item's. Unless all arrive, one that does has a neighbour that did not.
void check_barrier(CheckBuilder& b, CallInst& call) {
  const StringRef name = builtin_name(call);
  b.result.has_sub_group_barriers |= name == "sub_group_barrier";
  if (name != "barrier" && name != "wait_group_events" && !name.starts_with("work_group_")) return;
  const uint32_t site = b.add_site({.kind = CheckSite::barrier}, call);

  b.SetInsertPoint(&call);
  Value* count = b.CreateAdd(b.CreateLoad(b.getInt32Ty(), b.barrier_count), b.getInt32(1));
  b.CreateStore(count, b.barrier_count);
  Value* mark = b.getInt32(site);
  for (Value* part : {b.header_word(offsetof(CheckHeader, serial)), b.group, count}) {
    mark = b.CreateMul(b.CreateAdd(b.CreateTrunc(part, b.getInt32Ty()), mark), b.getInt32(0x9e3779b1));
  }
  constexpr uint64_t row_length = cpu_max_work_group_size + 16;
  Value* row = b.CreateInBoundsGEP(ArrayType::get(b.getInt32Ty(), row_length), barrier_marks(b, row_length),
                                   b.CreateAnd(count, 1));
  const auto slot = [&](Value* index) { return b.CreateInBoundsGEP(b.getInt32Ty(), row, index); };
  b.CreateStore(mark, slot(b.place_in_group));
  b.SetInsertPoint(SplitBlockAndInsertIfThen(b.CreateIsNull(b.place_in_group), call.getIterator(), false));
  b.CreateStore(mark, slot(b.group_size));

  b.SetInsertPoint(call.getNextNode());
  if (name.ends_with("barrier")) advance_epochs(b, call.getArgOperand(0));
  if (name == "wait_group_events") advance_epochs(b, b.getInt32(local_fence | global_fence));
  Value* next = b.CreateLoad(b.getInt32Ty(), slot(b.CreateAdd(b.place_in_group, b.getInt64(1))));
  b.fault_if(b.CreateICmpNE(next, mark), site);
}

}  // namespace weft::compiler
