// What the work-items of a work-group or a sub-group do together.
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

struct Combination {
  const char* name;
  Sign sign = Sign::no;
};

constexpr auto uniform_combinations =
    std::to_array<std::pair<spv::Op, Combination>>({{spv::OpGroupIAdd, {"add"}},
                                                    {spv::OpGroupFAdd, {"add"}},
                                                    {spv::OpGroupUMin, {"min"}},
                                                    {spv::OpGroupSMin, {"min", Sign::yes}},
                                                    {spv::OpGroupFMin, {"min"}},
                                                    {spv::OpGroupUMax, {"max"}},
                                                    {spv::OpGroupSMax, {"max", Sign::yes}},
                                                    {spv::OpGroupFMax, {"max"}}});

constexpr auto non_uniform_combinations =
    std::to_array<std::pair<spv::Op, Combination>>({{spv::OpGroupNonUniformIAdd, {"add"}},
                                                    {spv::OpGroupNonUniformFAdd, {"add"}},
                                                    {spv::OpGroupNonUniformIMul, {"mul"}},
                                                    {spv::OpGroupNonUniformFMul, {"mul"}},
                                                    {spv::OpGroupNonUniformUMin, {"min"}},
                                                    {spv::OpGroupNonUniformSMin, {"min", Sign::yes}},
                                                    {spv::OpGroupNonUniformFMin, {"min"}},
                                                    {spv::OpGroupNonUniformUMax, {"max"}},
                                                    {spv::OpGroupNonUniformSMax, {"max", Sign::yes}},
                                                    {spv::OpGroupNonUniformFMax, {"max"}},
                                                    {spv::OpGroupNonUniformBitwiseAnd, {"and"}},
                                                    {spv::OpGroupNonUniformBitwiseOr, {"or"}},
                                                    {spv::OpGroupNonUniformBitwiseXor, {"xor"}},
                                                    {spv::OpGroupNonUniformLogicalAnd, {"logical_and"}},
                                                    {spv::OpGroupNonUniformLogicalOr, {"logical_or"}},
                                                    {spv::OpGroupNonUniformLogicalXor, {"logical_xor"}}});

/// Instructions whose operands are a scope, perhaps a value, and perhaps a lane.
constexpr auto exchanges =
    std::to_array<std::pair<spv::Op, const char*>>({{spv::OpGroupAll, "all"},
                                                    {spv::OpGroupAny, "any"},
                                                    {spv::OpGroupNonUniformElect, "elect"},
                                                    {spv::OpGroupNonUniformAll, "non_uniform_all"},
                                                    {spv::OpGroupNonUniformAny, "non_uniform_any"},
                                                    {spv::OpGroupNonUniformAllEqual, "non_uniform_all_equal"},
                                                    {spv::OpGroupNonUniformBroadcast, "non_uniform_broadcast"},
                                                    {spv::OpGroupNonUniformBroadcastFirst, "broadcast_first"},
                                                    {spv::OpGroupNonUniformBallot, "ballot"},
                                                    {spv::OpGroupNonUniformInverseBallot, "inverse_ballot"},
                                                    {spv::OpGroupNonUniformBallotBitExtract, "ballot_bit_extract"},
                                                    {spv::OpGroupNonUniformBallotFindLSB, "ballot_find_lsb"},
                                                    {spv::OpGroupNonUniformBallotFindMSB, "ballot_find_msb"},
                                                    {spv::OpGroupNonUniformShuffle, "shuffle"},
                                                    {spv::OpGroupNonUniformShuffleXor, "shuffle_xor"},
                                                    {spv::OpGroupNonUniformShuffleUp, "shuffle_up"},
                                                    {spv::OpGroupNonUniformShuffleDown, "shuffle_down"}});

constexpr auto intel_shuffles =
    std::to_array<std::pair<spv::Op, const char*>>({{spv::OpSubgroupShuffleINTEL, "intel_sub_group_shuffle"},
                                                    {spv::OpSubgroupShuffleXorINTEL, "intel_sub_group_shuffle_xor"},
                                                    {spv::OpSubgroupShuffleUpINTEL, "intel_sub_group_shuffle_up"},
                                                    {spv::OpSubgroupShuffleDownINTEL, "intel_sub_group_shuffle_down"}});

/// OpenCL C passes and returns a Boolean as an int.
Type* as_number(Type* type) { return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(32) : type; }

Typed operand(Lowering& in, Id id, Sign sign = Sign::no) {
  Value* value = in.value(id);
  if (!value->getType()->isIntOrIntVectorTy(1)) return number(value, sign);
  return number(in.resized(value, as_number(value->getType())), Sign::yes);
}

Typed lane(Lowering& in, Id id, Sign sign = Sign::no) {
  return number(in.resized(in.value(id), in.builder.getInt32Ty()), sign);
}

Value* call_group(Lowering& in, const Op& op, const std::string& name, ArrayRef<Typed> arguments) {
  Type* type = in.type(op.type);
  Value* result = in.call(name, as_number(type), arguments);
  return type == result->getType() ? result : in.builder.CreateIsNotNull(result);
}

Value* combine(Lowering& in, const Op& op, const char* infix, const Combination& combination) {
  SmallVector<Typed> arguments{operand(in, op[2], combination.sign)};
  std::string name = group_prefix(in, op[0]) + infix;
  switch (op[1]) {
    case spv::GroupOperationReduce: name += "reduce_"; break;
    case spv::GroupOperationInclusiveScan: name += "scan_inclusive_"; break;
    case spv::GroupOperationExclusiveScan: name += "scan_exclusive_"; break;
    default: name = "sub_group_clustered_reduce_"; arguments.push_back(lane(in, op[3]));
  }
  return call_group(in, op, name + combination.name, arguments);
}

Value* broadcast(Lowering& in, const Op& op) {
  const std::string prefix = group_prefix(in, op[0]);
  SmallVector<Typed> arguments{operand(in, op[1])};
  Value* place = in.value(op[2]);
  Type* index = prefix == "sub_group_" ? in.builder.getInt32Ty() : in.builder.getInt64Ty();
  for (unsigned i = 0; i < length_of(place->getType()); ++i) {
    arguments.push_back(
        number(in.resized(place->getType()->isVectorTy() ? in.builder.CreateExtractElement(place, i) : place, index)));
  }
  return call_group(in, op, prefix + "broadcast", arguments);
}

Value* count_ballot(Lowering& in, const Op& op) {
  const char* name = op[1] == spv::GroupOperationReduce          ? "sub_group_ballot_bit_count"
                     : op[1] == spv::GroupOperationInclusiveScan ? "sub_group_ballot_inclusive_scan"
                                                                 : "sub_group_ballot_exclusive_scan";
  return in.resized(in.call(name, in.builder.getInt32Ty(), {operand(in, op[2])}), in.type(op.type));
}

Value* async_copy(Lowering& in, const Op& op) {
  const std::string element = mangled(in.type(in.pointee_of(op[1])), Sign::no);
  return in.call("async_" + group_prefix(in, op[0]) + "strided_copy", in.type(op.type),
                 {pointer_to(in.pointer(op[1]), element), pointer_to(in.pointer(op[2]), "K" + element),
                  number(in.value(op[3])), number(in.value(op[4])), named(in.value(op[5]), "ocl_event")});
}

}  // namespace

std::string group_prefix(Lowering& in, Id scope) {
  const uint64_t which = in.integer(scope);
  require(which == spv::ScopeWorkgroup || which == spv::ScopeSubgroup, invalid,
          "an execution scope is neither the work-group nor the sub-group");
  return which == spv::ScopeWorkgroup ? "work_group_" : "sub_group_";
}

std::string block_function(const char* verb, Type* data) {
  return concat("intel_sub_group_block_", verb, data->isVectorTy() ? std::to_string(length_of(data)) : "");
}

Lowered lower_group(Lowering& in, const Op& op) {
  if (const auto* combination = look_up(uniform_combinations, op.code)) return combine(in, op, "", *combination);
  if (const auto* combination = look_up(non_uniform_combinations, op.code))
    return combine(in, op, "non_uniform_", *combination);
  SmallVector<Typed> arguments;
  if (const auto* name = look_up(exchanges, op.code)) {
    if (op.size() > 1) arguments.push_back(operand(in, op[1]));
    if (op.size() > 2) arguments.push_back(lane(in, op[2]));
    return call_group(in, op, group_prefix(in, op[0]) + *name, arguments);
  }
  if (const auto* name = look_up(intel_shuffles, op.code)) {
    for (const Id id : op.words) arguments.push_back(operand(in, id));
    return call_group(in, op, *name, arguments);
  }
  switch (op.code) {
    case spv::OpGroupBroadcast: return broadcast(in, op);
    case spv::OpGroupNonUniformBallotBitCount: return count_ballot(in, op);
    case spv::OpGroupNonUniformRotateKHR:
      arguments = {operand(in, op[1]), lane(in, op[2], Sign::yes)};
      if (op.size() > 3) arguments.push_back(lane(in, op[3]));
      return call_group(in, op, op.size() > 3 ? "sub_group_clustered_rotate" : "sub_group_rotate", arguments);
    case spv::OpSubgroupBlockReadINTEL:
      return in.call(block_function("read", in.type(op.type)), in.type(op.type), {pointer_to(in.pointer(op[0]), "Kj")});
    case spv::OpSubgroupBlockWriteINTEL:
      return in.call(block_function("write", in.value(op[1])->getType()), in.builder.getVoidTy(),
                     {pointer_to(in.pointer(op[0]), "j"), operand(in, op[1])});
    case spv::OpGroupAsyncCopy: return async_copy(in, op);
    case spv::OpGroupWaitEvents:
      return in.call("wait_group_events", in.builder.getVoidTy(),
                     {lane(in, op[1], Sign::yes), pointer_to(in.generic(in.pointer(op[2])), "9ocl_event")});
    default: return std::nullopt;
  }
}

}  // namespace weft::compiler::spirv
