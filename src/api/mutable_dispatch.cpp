// Launches in command buffers, and cl_khr_command_buffer_mutable_dispatch.
#include "api/answer.h"
#include "api/kernel_checks.h"
#include "api/record.h"
#include "runtime/capabilities.h"

namespace weft::api {
namespace {

bool all_set(const Arguments& arguments) { return std::ranges::all_of(arguments.slots(), &Arguments::Slot::set); }

bool is_uniform(const compiler::NDRange& range) {
  return std::ranges::equal(range.global, range.local,
                            [](uint64_t global, uint64_t local) { return global % local == 0; });
}

CommandBuffer::Update checked_dispatch(const Queue& queue, const Arguments& arguments, const RangeRequest& request) {
  const DeviceKernel& kernel = checked_code(queue, arguments);
  arguments.check(true);
  CommandBuffer::Update result{
      nullptr, {HeldArguments(arguments), checked_range(queue.device(), kernel, request), request.local != nullptr}};
  if (all_set(arguments)) result.command = checked_launch(queue, arguments, request);
  return result;
}

CommandBuffer::Update checked_update(MutableCommand& target, const Dispatch& old,
                                     const khr::MutableDispatchConfig& config) {
  const auto require_field = [&](bool changes, cl_mutable_dispatch_fields_khr field, const char* name) {
    require(!changes || (target.description().fields & field) != 0, CL_INVALID_OPERATION,
            "the command was not recorded with ", name, " as updatable");
  };
  require(config.work_dim == 0 || config.work_dim == old.range.dimensions, CL_INVALID_OPERATION,
          "work_dim cannot change");
  require_field(config.global_work_offset != nullptr, CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "its offset");
  require_field(config.global_work_size != nullptr, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "its global size");
  require_field(config.local_work_size != nullptr, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "its local size");
  require_field(config.num_args != 0 || config.num_svm_args != 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "its arguments");
  require_field(config.num_exec_infos != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "its execution information");

  const Queue& queue = target.buffer().queue();
  const Ref<Arguments> arguments = make<Arguments>(*old.arguments);
  for (const auto& each : checked_list(config.num_args, config.arg_list, "arg_list")) {
    set_argument(*arguments, each.arg_index, each.arg_size, each.arg_value);
  }
  for (const auto& each : checked_list(config.num_svm_args, config.arg_svm_list, "arg_svm_list")) {
    set_pointer_argument(*arguments, each.arg_index, each.arg_value);
  }
  for (const auto& each : checked_list(config.num_exec_infos, config.exec_info_list, "exec_info_list")) {
    set_execution_info(*arguments, each.param_name, each.param_value_size, each.param_value);
  }

  const auto either = [](const size_t* given, const size_t* kept) { return given != nullptr ? given : kept; };
  CommandBuffer::Update update =
      checked_dispatch(queue, *arguments,
                       {old.range.dimensions, either(config.global_work_offset, old.range.offset.data()),
                        either(config.global_work_size, old.range.global.data()),
                        either(config.local_work_size, old.names_local_size ? old.range.local.data() : nullptr)});
  require(is_uniform(update.dispatch.range) == is_uniform(old.range), CL_INVALID_OPERATION,
          "the update would change whether the work-groups are uniform");
  update.target = &target;
  return update;
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_int khr::clCommandNDRangeKernelKHR(WEFT_RECORD_INTO, cl_kernel kernel_handle, cl_uint dimensions,
                                      const size_t* offset, const size_t* global, const size_t* local,
                                      WEFT_RECORD_AFTER) {
  return api_call(handle, [&](CommandBuffer& buffer) {
    check_recording_call(buffer, WEFT_RECORDING_CALL);
    MutableCommand::Description description{checked(kernel_handle), {}, mutable_dispatch_fields};
    cl_bitfield asserts = buffer.description().asserts;
    description.properties = read_properties(properties, CL_INVALID_VALUE, [&](auto name, auto value) {
      if (name == CL_MUTABLE_DISPATCH_ASSERTS_KHR) return valid_asserts(asserts |= value);
      description.fields = value;
      return name == CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR && (value & ~mutable_dispatch_fields) == 0;
    });
    require(asserts == 0 || local != nullptr, CL_INVALID_VALUE,
            "the assertion about work-groups needs local_work_size");
    const Arguments& arguments = description.kernel->arguments();
    auto [unused, dispatch, command] = checked_dispatch(buffer.queue(), arguments, {dimensions, offset, global, local});
    const bool is_mutable = (buffer.description().flags & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0;
    arguments.check(is_mutable && (description.fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) != 0);
    const MutableCommand& recorded = buffer.record(std::move(description), std::move(dispatch), std::move(command));
    give(point, recorded.sync_point());
    give(mutable_handle, recorded.handle());
  });
}

cl_int khr::clUpdateMutableCommandsKHR(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                                       const void** configs) {
  return api_call(handle, [&](CommandBuffer& buffer) {
    require(buffer.state() != CL_COMMAND_BUFFER_STATE_RECORDING_KHR, CL_INVALID_OPERATION,
            "the command buffer has not been finalised");
    require((buffer.description().flags & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0, CL_INVALID_OPERATION,
            "the command buffer was not made with CL_COMMAND_BUFFER_MUTABLE_KHR");
    checked_list(count, types, "config_types");
    checked_list(count, configs, "configs");
    std::vector<CommandBuffer::Update> updates;
    std::unordered_map<const MutableCommand*, size_t> latest;
    for (cl_uint i = 0; i < count; ++i) {
      require(types[i] == mutable_dispatch_config_type, CL_INVALID_VALUE, "config_types[", i, "] is not a known type");
      require_not_null(configs[i], "an entry of configs");
      const auto& config = *static_cast<const MutableDispatchConfig*>(configs[i]);
      MutableCommand& target = checked(config.command);
      require(&target.buffer() == &buffer, CL_INVALID_MUTABLE_COMMAND_KHR,
              "the command is from another command buffer");
      const auto [entry, is_first] = latest.emplace(&target, i);
      updates.push_back(checked_update(target, is_first ? target.dispatch() : updates[entry->second].dispatch, config));
      entry->second = i;
    }
    buffer.update(std::move(updates));
  });
}

cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr handle, cl_mutable_command_info_khr name, size_t capacity,
                                  void* value, size_t* size) {
  return api_call(handle, [&](MutableCommand& command) {
    const Answer answer(capacity, value, size);
    const Dispatch dispatch = command.dispatch();
    const compiler::NDRange& range = dispatch.range;
    const auto sizes = [&](const compiler::Size3& all) { answer.list(std::span(all).first(range.dimensions)); };
    switch (name) {
      case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR: return answer.handle(&command.buffer().queue());
      case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR: return answer.handle(&command.buffer());
      case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR: return answer.as<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
      case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: return answer.list(command.description().properties);
      case CL_MUTABLE_DISPATCH_KERNEL_KHR: return answer.handle(command.description().kernel.get());
      case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: return answer.as<cl_uint>(range.dimensions);
      case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return sizes(range.offset);
      case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: return sizes(range.global);
      case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:
        return sizes(dispatch.names_local_size ? range.local : compiler::Size3{});
      default: unknown_query(name);
    }
  });
}
