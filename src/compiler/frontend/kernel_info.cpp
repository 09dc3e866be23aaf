#include "compiler/frontend/kernel_info.h"

#include <CL/cl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <map>

#include "abi/image.h"
#include "abi/query.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/written_arguments.h"

namespace weft::compiler {
namespace {

using namespace llvm;

StringRef text_of(const Argument& argument, StringRef list) {
  const MDNode* node = argument.getParent()->getMetadata(list);
  if (node == nullptr || argument.getArgNo() >= node->getNumOperands()) return "";
  return cast<MDString>(node->getOperand(argument.getArgNo()))->getString();
}

uint32_t number_at(const MDNode& node, unsigned index) {
  return mdconst::extract<ConstantInt>(node.getOperand(index))->getZExtValue();
}

uint32_t image_type_of(StringRef type_name) {
  return StringSwitch<uint32_t>(type_name)
      .Case("image1d_t", CL_MEM_OBJECT_IMAGE1D)
      .Case("image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY)
      .Case("image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER)
      .Cases({"image2d_t", "image2d_depth_t"}, CL_MEM_OBJECT_IMAGE2D)
      .Cases({"image2d_array_t", "image2d_array_depth_t"}, CL_MEM_OBJECT_IMAGE2D_ARRAY)
      .Case("image3d_t", CL_MEM_OBJECT_IMAGE3D)
      .Default(0);
}

ArgKind kind_of(const Argument& argument, const ArgInfo& info) {
  if (!argument.getType()->isPointerTy() || argument.hasByValAttr()) return ArgKind::value;
  const StringRef type_name = text_of(argument, "kernel_arg_base_type");
  if ((info.type_qualifier & CL_KERNEL_ARG_TYPE_PIPE) != 0) return ArgKind::pipe;
  if (info.image_type != 0) return ArgKind::image;
  if (type_name == "sampler_t") return ArgKind::sampler;
  if (type_name == "queue_t") return ArgKind::queue;
  switch (argument.getType()->getPointerAddressSpace()) {
    case WEFT_CONSTANT: return ArgKind::constant;
    case WEFT_LOCAL: return ArgKind::local;
    default: return ArgKind::global;
  }
}

ArgInfo describe(const Argument& argument, WrittenArguments& written) {
  ArgInfo info;
  info.name = text_of(argument, "kernel_arg_name");
  info.type_name = text_of(argument, "kernel_arg_type");
  info.image_type = image_type_of(text_of(argument, "kernel_arg_base_type"));
  info.access_qualifier = StringSwitch<uint32_t>(text_of(argument, "kernel_arg_access_qual"))
                              .Case("read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY)
                              .Case("write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
                              .Case("read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE)
                              .Default(CL_KERNEL_ARG_ACCESS_NONE);
  for (const auto& [word, bit] : {std::pair{"const", CL_KERNEL_ARG_TYPE_CONST},
                                  {"restrict", CL_KERNEL_ARG_TYPE_RESTRICT},
                                  {"volatile", CL_KERNEL_ARG_TYPE_VOLATILE},
                                  {"pipe", CL_KERNEL_ARG_TYPE_PIPE}}) {
    if (text_of(argument, "kernel_arg_type_qual").contains(word)) info.type_qualifier |= bit;
  }
  info.kind = kind_of(argument, info);
  switch (info.kind) {
    case ArgKind::global:
    case ArgKind::local: info.may_write = written.may_write(argument); break;
    case ArgKind::image: info.may_write = info.access_qualifier != CL_KERNEL_ARG_ACCESS_READ_ONLY; break;
    default: info.may_write = info.kind == ArgKind::pipe || info.kind == ArgKind::queue;
  }
  return info;
}

void describe_arguments(const Function& kernel, KernelInfo& info, WrittenArguments& written, BuildLog& log) {
  const DataLayout& layout = kernel.getDataLayout();
  uint64_t end = 0;
  for (const Argument& argument : kernel.args()) {
    ArgInfo& arg = info.args.emplace_back(describe(argument, written));
    Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    Align alignment = layout.getABITypeAlign(type);
    if (argument.hasByValAttr()) alignment = std::max(alignment, argument.getParamAlign().valueOrOne());
    const uint64_t size =
        arg.kind == ArgKind::image ? sizeof(WeftImage) : layout.getTypeAllocSize(type).getFixedValue();
    end = alignTo(end, alignment) + size;
    if (end > limits::argument_block_bytes) {
      return log.add_error_at(format_location(kernel), "the arguments of the kernel ", name_for_log(kernel),
                              " take more than the limit of ", limits::argument_block_bytes, " bytes");
    }
    arg.offset = end - size;
    arg.size = size;
  }
  info.block_size = alignTo(end, 8);
}

void describe_attributes(const Function& kernel, KernelInfo& info) {
  SmallVector<std::string> attributes;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"}) {
    const MDNode* node = kernel.getMetadata(name);
    if (node == nullptr) continue;
    SmallVector<std::string> numbers;
    for (unsigned i = 0; i < node->getNumOperands(); ++i) numbers.push_back(std::to_string(number_at(*node, i)));
    attributes.push_back(concat(name, '(', join(numbers, ","), ')'));
  }
  if (const MDNode* hint = kernel.getMetadata("vec_type_hint")) {
    const Type* type = cast<ValueAsMetadata>(hint->getOperand(0))->getType();
    attributes.push_back(concat("vec_type_hint(", type_name(type, number_at(*hint, 1) != 0), ')'));
  }
  info.attributes = join(attributes, " ");

  if (const MDNode* size = kernel.getMetadata("reqd_work_group_size")) {
    info.required_local_size = {number_at(*size, 0), number_at(*size, 1), number_at(*size, 2)};
  }
  info.required_sub_group_size = get_required_sub_group_size(kernel);
  info.needs_uniform_groups = kernel.getFnAttribute(uniform_groups_attribute).getValueAsBool();
  info.hidden = kernel.hasFnAttribute(hidden_attribute);
}

/// What each function and variable needs, worked out once however many kernels reach it.
class Needs {
 public:
  void describe(Function& kernel, KernelInfo& info) {
    info.private_bytes = stack_bytes(kernel);
    SetVector<GlobalObject*> reached;
    reached.insert(&kernel);
    for (size_t next = 0; next < reached.size(); ++next) {
      GlobalObject& object = *reached[next];
      reached.insert_range(references(object));
      if (const auto* function = dyn_cast<Function>(&object)) {
        if (function->isDeclaration()) note_builtin(source_name(*function), info);
      } else if (object.getAddressSpace() == WEFT_LOCAL) {
        const auto& variable = cast<GlobalVariable>(object);
        const DataLayout& layout = kernel.getDataLayout();
        info.local_bytes = SaturatingAdd<uint64_t>(alignTo(info.local_bytes, layout.getPreferredAlign(&variable)),
                                                   layout.getTypeAllocSize(variable.getValueType()));
      }
    }
  }

 private:
  static void note_builtin(StringRef name, KernelInfo& info) {
    info.uses_barriers |= name == "barrier" || name == "wait_group_events" || name.starts_with("async_work_group_") ||
                          name.starts_with("work_group_") || name.starts_with("__work_group_");
    info.uses_sub_groups |= name.contains("sub_group") && !name.starts_with("__get_kernel_");
    info.uses_printf |= name == "printf";
    info.enqueues |= name.contains("enqueue_") || name.starts_with("__get_kernel_") ||
                     is_contained({"get_default_queue", "create_user_event", "retain_event", "release_event",
                                   "set_user_event_status", "is_valid_event", "capture_event_profiling_info"},
                                  name);
  }

  const SmallSetVector<GlobalObject*, 8>& references(GlobalObject& object) {
    const auto [entry, added] = references_.try_emplace(&object);
    if (added) entry->second = referenced_by(object);
    return entry->second;
  }

  /// The variables of the function, and of the chain of calls below it that has the most.
  uint64_t stack_bytes(Function& function) {
    if (const auto known = stack_bytes_.find(&function); known != stack_bytes_.end()) return known->second;
    uint64_t own = 0;
    uint64_t below = 0;
    for (Instruction& instruction : instructions(function)) {
      if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
        own = SaturatingAdd<uint64_t>(
            own, variable->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero()));
      } else if (const auto* call = dyn_cast<CallBase>(&instruction); call != nullptr && call->getCalledFunction()) {
        below = std::max(below, stack_bytes(*call->getCalledFunction()));
      }
    }
    return stack_bytes_[&function] = SaturatingAdd(own, below);
  }

  std::map<GlobalObject*, SmallSetVector<GlobalObject*, 8>> references_;
  DenseMap<Function*, uint64_t> stack_bytes_;
};

}  // namespace

uint32_t get_required_sub_group_size(const Function& kernel) {
  const MDNode* node = kernel.getMetadata("intel_reqd_sub_group_size");
  return node != nullptr ? number_at(*node, 0) : 0;
}

std::vector<KernelInfo> describe_kernels(llvm::Module& module, BuildLog& log) {
  std::vector<KernelInfo> kernels;
  WrittenArguments written;
  Needs needs;
  for (Function& function : module) {
    if (!is_kernel(function)) continue;
    KernelInfo& info = kernels.emplace_back();
    info.name = function.getName();
    describe_arguments(function, info, written, log);
    describe_attributes(function, info);
    needs.describe(function, info);
    if (info.private_bytes > limits::variable_bytes) {
      log.add_error_at(format_location(function), "the private variables of the kernel ", name_for_log(function),
                       " take more than the limit of ", limits::variable_bytes, " bytes");
    }
  }
  return kernels;
}

}  // namespace weft::compiler
