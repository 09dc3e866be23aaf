// Device-side enqueue, as calls of the helpers that Clang calls.
#include "abi/query.h"
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

constexpr auto block_queries = std::to_array<std::pair<spv::Op, const char*>>(
    {{spv::OpGetKernelWorkGroupSize, "__get_kernel_work_group_size_impl"},
     {spv::OpGetKernelPreferredWorkGroupSizeMultiple, "__get_kernel_preferred_work_group_size_multiple_impl"},
     {spv::OpGetKernelNDrangeSubGroupCount, "__get_kernel_sub_group_count_for_ndrange_impl"},
     {spv::OpGetKernelNDrangeMaxSubGroupSize, "__get_kernel_max_sub_group_size_for_ndrange_impl"}});

/// Clang's ndrange_t: the dimensions, then the offset, the global size and the local size.
StructType* range_type(Lowering& in) {
  Type* sizes = ArrayType::get(in.builder.getInt64Ty(), 3);
  return StructType::get(in.builder.getInt32Ty(), sizes, sizes, sizes);
}

Value* build_range(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  StructType* type = range_type(in);
  Type* sizes = in.value(op[0])->getType();
  require(in.size_of(in.type(op.type)) == in.size_of(type) && in.size_of(sizes) <= 3 * sizeof(uint64_t), invalid,
          "OpBuildNDRange has the wrong types");
  Value* range = in.temporary(type);
  builder.CreateStore(Constant::getNullValue(type), range);
  builder.CreateStore(builder.getInt32(in.size_of(sizes) / sizeof(uint64_t)), range);
  for (const auto& [operand, field] : {std::pair{2, 1}, {0, 2}, {1, 3}}) {
    builder.CreateStore(in.value(op[operand]), builder.CreateStructGEP(type, range, field));
  }
  return builder.CreateLoad(in.type(op.type), range);
}

/// A private copy of a range, which producers pass by value or by address.
Value* range_at(Lowering& in, Id id) {
  Value* range = in.value(id);
  if (range->getType()->isPointerTy()) range = in.builder.CreateLoad(range_type(in), range);
  require(in.size_of(range->getType()) == in.size_of(range_type(in)), invalid, "a range has the wrong type");
  Value* copy = in.temporary(range_type(in));
  in.builder.CreateStore(range, copy);
  return copy;
}

/// Makes a kernel and a literal, laid out as Clang's, of the four operands from `at`: a function, and the address,
/// size and alignment of its parameter.
std::array<Value*, 2> make_block(Lowering& in, const Op& op, size_t at) {
  auto& builder = in.builder;
  Function* invoke = in.function(op[at]);
  require(!invoke->arg_empty() && all_of(invoke->getFunctionType()->params(), IsaPred<PointerType>), invalid,
          "an enqueued function takes only pointers, and at least one");
  const uint32_t size = in.integer(op[at + 2]);
  const Align alignment = std::max(alignment_from(in.integer(op[at + 3])), Align(8));
  const uint64_t header = alignTo(16, alignment);

  AllocaInst* literal = in.temporary(ArrayType::get(builder.getInt8Ty(), header + size));
  literal->setAlignment(alignment);
  builder.CreateStore(builder.getInt64((header + size) | alignment.value() << 32), literal);
  builder.CreateMemCpy(builder.CreatePtrAdd(literal, builder.getInt64(header)), alignment, in.pointer(op[at + 1]),
                       Align(1), size);

  SmallVector<Type*> parameters(invoke->getFunctionType()->params());
  parameters[0] = builder.getPtrTy(WEFT_GENERIC);
  Function* kernel =
      Function::Create(FunctionType::get(builder.getVoidTy(), parameters, false), GlobalValue::InternalLinkage,
                       invoke->getName() + "_block_invoke_kernel", in.module);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setConvergent();
  kernel->setDoesNotThrow();
  BasicBlock* current = builder.GetInsertBlock();
  builder.SetInsertPoint(BasicBlock::Create(kernel->getContext(), "", kernel));
  SmallVector<Value*> arguments(make_pointer_range(kernel->args()));
  arguments[0] = builder.CreateAddrSpaceCast(builder.CreatePtrAdd(arguments[0], builder.getInt64(header)),
                                             invoke->getArg(0)->getType());
  call_function(in, *invoke, arguments);
  builder.CreateRetVoid();
  builder.SetInsertPoint(current);
  return {ConstantExpr::getAddrSpaceCast(kernel, parameters[0]), in.generic(literal)};
}

/// The two questions of the SubgroupDispatch capability, which OpenCL C cannot ask.
Value* sub_group_dispatch(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  const bool counts = op.code == spv::OpGetKernelMaxNumSubgroups;
  const std::array<Value*, 2> block = make_block(in, op, counts ? 0 : 1);
  const auto ask = [&](spv::Op query) {
    return in.call_plain(*look_up(block_queries, query), builder.getInt32Ty(), block);
  };
  Value* width = ask(spv::OpGetKernelPreferredWorkGroupSizeMultiple);
  Value* most = builder.CreateUDiv(ask(spv::OpGetKernelWorkGroupSize), width);
  if (counts) return most;
  Value* wanted = in.value(op[0]);
  return builder.CreateSelect(builder.CreateICmpULE(wanted, most), builder.CreateMul(wanted, width),
                              builder.getInt32(0));
}

Value* enqueue_kernel(Lowering& in, const Op& op) {
  auto& builder = in.builder;
  const Words local_sizes = op.from(10);
  Type* type = ArrayType::get(builder.getInt64Ty(), local_sizes.size());
  Value* sizes = in.temporary(type);
  for (const auto [place, id] : enumerate(local_sizes)) {
    Value* size = in.value(id);
    if (size->getType()->isPointerTy())
      size = builder.CreateLoad(builder.getInt64Ty(), size);  // As llvm-spirv writes it.
    builder.CreateStore(in.resized(size, builder.getInt64Ty()), builder.CreateConstGEP2_64(type, sizes, 0, place));
  }
  const auto [kernel, literal] = make_block(in, op, 6);
  return in.call_plain(
      "__enqueue_kernel_events_varargs", builder.getInt32Ty(),
      {in.value(op[0]), in.value(op[1]), range_at(in, op[2]), in.value(op[3]), in.generic(in.pointer(op[4])),
       in.generic(in.pointer(op[5])), kernel, literal, builder.getInt32(local_sizes.size()), sizes});
}

}  // namespace

Lowered lower_enqueue(Lowering& in, const Op& op) {
  Type* const nothing = in.builder.getVoidTy();
  const auto event = [&] { return named(in.value(op[0]), "ocl_clkevent"); };
  if (const auto* name = look_up(block_queries, op.code)) {
    SmallVector<Value*> arguments;
    if (op.size() > 4) arguments.push_back(range_at(in, op[0]));
    append_range(arguments, make_block(in, op, arguments.size()));
    return in.call_plain(*name, in.builder.getInt32Ty(), arguments);
  }
  switch (op.code) {
    case spv::OpBuildNDRange: return build_range(in, op);
    case spv::OpEnqueueKernel: return enqueue_kernel(in, op);
    case spv::OpGetKernelMaxNumSubgroups:
    case spv::OpGetKernelLocalSizeForSubgroupCount: return sub_group_dispatch(in, op);
    case spv::OpEnqueueMarker:
      return in.call("enqueue_marker", in.builder.getInt32Ty(),
                     {named(in.value(op[0]), "ocl_queue"), number(in.value(op[1])),
                      pointer_to(in.generic(in.pointer(op[2])), "K12ocl_clkevent"),
                      pointer_to(in.generic(in.pointer(op[3])), "12ocl_clkevent")});
    case spv::OpGetDefaultQueue: return in.call("get_default_queue", in.type(op.type));
    case spv::OpCreateUserEvent: return in.call("create_user_event", in.type(op.type));
    case spv::OpRetainEvent: return in.call("retain_event", nothing, {event()});
    case spv::OpReleaseEvent: return in.call("release_event", nothing, {event()});
    case spv::OpIsValidEvent: return in.call("is_valid_event", in.builder.getInt1Ty(), {event()});
    case spv::OpSetUserEventStatus:
      return in.call("set_user_event_status", nothing, {event(), number(in.value(op[1]), Sign::yes)});
    case spv::OpCaptureEventProfilingInfo:
      return in.call("capture_event_profiling_info", nothing,
                     {event(), number(in.value(op[1]), Sign::yes), pointer_to(in.pointer(op[2]), "v")});
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
