// Entry points, as kernels with the metadata that Clang gives its own, and the variables that describe a launch.
#include "abi/query.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

std::string argument_type_name(Lowering& in, const Op& type) {
  switch (type.code) {
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
    case spv::OpTypeVector: return type_name(in.type(type.result), true);
    case spv::OpTypeImage: return image_name(type) + "_t";
    case spv::OpTypeSampler: return "sampler_t";
    case spv::OpTypeQueue: return "queue_t";
    case spv::OpTypePipe: return "void";
    default: {
      StringRef name = in.reader.name_of(type.result);
      name.consume_front("struct.");
      return "struct " + name.str();
    }
  }
}

void describe_arguments(Lowering& in, const Op& head, Function& kernel) {
  constexpr std::array accesses{"read_only", "write_only", "read_write", "none"};
  std::map<std::string, SmallVector<Metadata*>> lists;
  const auto add = [&](const char* list, StringRef text) {
    lists[list].push_back(MDString::get(kernel.getContext(), text));
  };
  for (const Op* op = &head; op->code != spv::OpFunctionEnd; ++op) {
    if (op->code != spv::OpFunctionParameter) continue;
    const Op& type = in.reader.definition(op->type);
    const bool by_value = in.reader.has_attribute(op->result, spv::FunctionParameterAttributeByVal);
    const bool pointer = type.code == spv::OpTypePointer;
    require(!pointer || by_value || is_contained({WEFT_GLOBAL, WEFT_CONSTANT, WEFT_LOCAL}, address_space_of(type[0])),
            invalid, "an argument of ", name_for_log(kernel), " points to memory that the host cannot supply");
    require(!in.type(op->type)->isIntOrIntVectorTy(1), invalid, "an argument of ", name_for_log(kernel),
            " is a Boolean");
    const std::string name =
        argument_type_name(in, pointer ? in.reader.definition(type[1]) : type) + (pointer && !by_value ? "*" : "");
    add("kernel_arg_name", in.reader.name_of(op->result));
    add("kernel_arg_type", name);
    add("kernel_arg_base_type", name);
    add("kernel_arg_type_qual", type.code == spv::OpTypePipe ? "pipe" : "");
    add("kernel_arg_access_qual", accesses[type.code == spv::OpTypeImage  ? type.at_or(7, 0)
                                           : type.code == spv::OpTypePipe ? type[0]
                                                                          : 3]);
  }
  for (const auto& [list, texts] : lists) kernel.setMetadata(list, MDNode::get(kernel.getContext(), texts));
}

void apply_execution_mode(Lowering& in, const Op& op, Function& kernel) {
  const char* attribute = nullptr;
  switch (op[1]) {
    case spv::ExecutionModeLocalSize:
    case spv::ExecutionModeLocalSizeId: attribute = "reqd_work_group_size"; break;
    case spv::ExecutionModeSubgroupSize: attribute = "intel_reqd_sub_group_size"; break;
    default: return;
  }
  SmallVector<Metadata*> numbers;
  for (const uint32_t word : op.from(2)) {
    numbers.push_back(
        ConstantAsMetadata::get(in.builder.getInt32(op.code == spv::OpExecutionModeId ? in.integer(word) : word)));
  }
  kernel.setMetadata(attribute, MDNode::get(kernel.getContext(), numbers));
}

struct BuiltInVariable {
  spv::BuiltIn which;
  const char* function;
  enum { sizes, size, count, mask } result;
};

constexpr auto built_in_variables = std::to_array<BuiltInVariable>({
    {spv::BuiltInGlobalInvocationId, "get_global_id", BuiltInVariable::sizes},
    {spv::BuiltInLocalInvocationId, "get_local_id", BuiltInVariable::sizes},
    {spv::BuiltInWorkgroupId, "get_group_id", BuiltInVariable::sizes},
    {spv::BuiltInGlobalSize, "get_global_size", BuiltInVariable::sizes},
    {spv::BuiltInWorkgroupSize, "get_local_size", BuiltInVariable::sizes},
    {spv::BuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", BuiltInVariable::sizes},
    {spv::BuiltInNumWorkgroups, "get_num_groups", BuiltInVariable::sizes},
    {spv::BuiltInGlobalOffset, "get_global_offset", BuiltInVariable::sizes},
    {spv::BuiltInGlobalLinearId, "get_global_linear_id", BuiltInVariable::size},
    {spv::BuiltInLocalInvocationIndex, "get_local_linear_id", BuiltInVariable::size},
    {spv::BuiltInWorkDim, "get_work_dim", BuiltInVariable::count},
    {spv::BuiltInSubgroupSize, "get_sub_group_size", BuiltInVariable::count},
    {spv::BuiltInSubgroupMaxSize, "get_max_sub_group_size", BuiltInVariable::count},
    {spv::BuiltInNumSubgroups, "get_num_sub_groups", BuiltInVariable::count},
    {spv::BuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", BuiltInVariable::count},
    {spv::BuiltInSubgroupId, "get_sub_group_id", BuiltInVariable::count},
    {spv::BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", BuiltInVariable::count},
    {spv::BuiltInSubgroupEqMask, "get_sub_group_eq_mask", BuiltInVariable::mask},
    {spv::BuiltInSubgroupGeMask, "get_sub_group_ge_mask", BuiltInVariable::mask},
    {spv::BuiltInSubgroupGtMask, "get_sub_group_gt_mask", BuiltInVariable::mask},
    {spv::BuiltInSubgroupLeMask, "get_sub_group_le_mask", BuiltInVariable::mask},
    {spv::BuiltInSubgroupLtMask, "get_sub_group_lt_mask", BuiltInVariable::mask},
});

}  // namespace

void add_kernel(Lowering& in, const Op& entry_point) {
  const StringRef name = entry_point.string_at(2);
  require(entry_point[0] == spv::ExecutionModelKernel, invalid, "the entry point '", name.str(), "' is not a kernel");
  require(!name.empty() && !name.starts_with("llvm.") && !name.starts_with("__weft"), invalid,
          "a kernel cannot be named '", name.str(), "'");
  Function* body = in.function(entry_point[1]);
  // The kernel of an enqueued block, which only the device can launch.
  if (!body->arg_empty() && body->getArg(0)->getType() == in.builder.getPtrTy(WEFT_GENERIC)) return;
  SmallVector<Type*> parameters;
  for (Type* type : body->getFunctionType()->params())
    parameters.push_back(type->isAggregateType() ? in.builder.getPtrTy() : type);

  Function* kernel = Function::Create(FunctionType::get(in.builder.getVoidTy(), parameters, false),
                                      GlobalValue::ExternalLinkage, "", in.module);
  if (GlobalValue* namesake = in.module.getNamedValue(name)) {  // Modules export their kernels' functions too.
    namesake->setName("%" + name);
    if (!namesake->isDeclaration()) namesake->setLinkage(GlobalValue::InternalLinkage);
  }
  kernel->setName(name);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setAttributes(body->getAttributes().removeFnAttribute(kernel->getContext(), Attribute::NoInline));
  in.builder.SetInsertPoint(BasicBlock::Create(kernel->getContext(), "", kernel));
  SmallVector<Value*> arguments;
  for (auto [outer, inner] : zip(kernel->args(), body->args())) {
    const bool aggregate = inner.getType()->isAggregateType();
    if (aggregate) outer.addAttr(Attribute::getWithByValType(kernel->getContext(), inner.getType()));
    arguments.push_back(aggregate ? in.builder.CreateLoad(inner.getType(), &outer) : static_cast<Value*>(&outer));
  }
  call_function(in, *body, arguments);
  in.builder.CreateRetVoid();

  describe_arguments(in, in.reader.definition(entry_point[1]), *kernel);
  for (const Op& op : in.reader.ops()) {
    if (op.code == spv::OpFunction) break;
    if ((op.code == spv::OpExecutionMode || op.code == spv::OpExecutionModeId) && op[0] == entry_point[1]) {
      apply_execution_mode(in, op, *kernel);
    }
  }
}

Value* copy_built_in(Lowering& in, const Op& variable) {
  const uint32_t which = (*in.reader.decoration(variable.result, spv::DecorationBuiltIn))[0];
  const auto* found = std::ranges::find(built_in_variables, which, &BuiltInVariable::which);
  require(found != built_in_variables.end(), invalid, "OpenCL has no built-in variable ", which);

  auto& builder = in.builder;
  Type* type = in.type(in.pointee_of(variable.result));
  require(type->isIntOrIntVectorTy(), invalid, "the built-in variable ", which, " has the wrong type");
  AllocaInst* copy = in.temporary(type);
  BasicBlock* current = builder.GetInsertBlock();
  builder.SetInsertPoint(copy->getParent(), copy->getParent()->getFirstNonPHIOrDbgOrAlloca());
  Value* value = nullptr;
  switch (found->result) {
    case BuiltInVariable::sizes:
      value = PoisonValue::get(FixedVectorType::get(builder.getInt64Ty(), 3));
      for (unsigned dimension = 0; dimension < 3; ++dimension) {
        Value* part = in.call(found->function, builder.getInt64Ty(), {number(builder.getInt32(dimension))});
        value = builder.CreateInsertElement(value, part, dimension);
      }
      break;
    case BuiltInVariable::size: value = in.call(found->function, builder.getInt64Ty()); break;
    case BuiltInVariable::count: value = in.call(found->function, builder.getInt32Ty()); break;
    case BuiltInVariable::mask: value = in.call(found->function, FixedVectorType::get(builder.getInt32Ty(), 4));
  }
  builder.CreateStore(in.resized(value, type), copy);
  builder.SetInsertPoint(current);
  return copy;
}

}  // namespace weft::compiler::spirv
