// Pipes, as calls of the helpers that Clang calls.
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

constexpr auto pipe_helpers =
    std::to_array<std::pair<spv::Op, const char*>>({{spv::OpReadPipe, "read_pipe_2"},
                                                    {spv::OpWritePipe, "write_pipe_2"},
                                                    {spv::OpReservedReadPipe, "read_pipe_4"},
                                                    {spv::OpReservedWritePipe, "write_pipe_4"},
                                                    {spv::OpReserveReadPipePackets, "reserve_read_pipe"},
                                                    {spv::OpReserveWritePipePackets, "reserve_write_pipe"},
                                                    {spv::OpCommitReadPipe, "commit_read_pipe"},
                                                    {spv::OpCommitWritePipe, "commit_write_pipe"},
                                                    {spv::OpGetNumPipePackets, "get_pipe_num_packets_ro"},
                                                    {spv::OpGetMaxPipePackets, "get_pipe_max_packets_ro"}});

/// These have a scope before the helper's arguments.
constexpr auto group_pipe_helpers =
    std::to_array<std::pair<spv::Op, const char*>>({{spv::OpGroupReserveReadPipePackets, "reserve_read_pipe"},
                                                    {spv::OpGroupReserveWritePipePackets, "reserve_write_pipe"},
                                                    {spv::OpGroupCommitReadPipe, "commit_read_pipe"},
                                                    {spv::OpGroupCommitWritePipe, "commit_write_pipe"}});

Value* call_pipe_helper(Lowering& in, const Op& op, const std::string& name, Words operands) {
  SmallVector<Value*> arguments;
  for (const Id id : operands) {
    arguments.push_back(in.type_of(id).code == spv::OpTypePointer ? in.generic(in.value(id)) : in.value(id));
  }
  return in.call_plain("__" + name, op.type != 0 ? in.type(op.type) : in.builder.getVoidTy(), arguments);
}

}  // namespace

Lowered lower_pipe(Lowering& in, const Op& op) {
  if (const auto* name = look_up(pipe_helpers, op.code)) return call_pipe_helper(in, op, *name, op.words);
  if (const auto* name = look_up(group_pipe_helpers, op.code))
    return call_pipe_helper(in, op, group_prefix(in, op[0]) + *name, op.from(1));
  if (op.code != spv::OpIsValidReserveId) return std::nullopt;
  return in.call("is_valid_reserve_id", in.builder.getInt1Ty(), {named(in.value(op[0]), "ocl_reserveid")});
}

}  // namespace weft::compiler::spirv
