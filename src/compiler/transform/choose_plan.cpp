#include "compiler/transform/choose_plan.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>

#include <bit>

#include "abi/query.h"
#include "compiler/analysis/address.h"
#include "compiler/analysis/likely_stride.h"
#include "compiler/analysis/loop_analyses.h"
#include "compiler/analysis/records.h"
#include "compiler/transform/chunk_loop.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr double unknown_length = 24, geometric_length = 6;
constexpr uint64_t most_tile_private_bytes = uint64_t{64} << 20, most_chunked_private_bytes = 1024;
/// Less output than this may still be in the caches when the next kernel reads it.
constexpr double streamed_bytes = 12e6;
/// A launch of this many instructions repays clearing and flushing a table of deferred atomics.
constexpr double deferred_cost = 2e6;
/// Kernels of more bulk than this get one version, and no first plan makes a row of a tile bulkier.
constexpr unsigned large_kernel = 5000;
/// A call such as printf's becomes a loop over the lanes, around which every live vector is spilled.
constexpr unsigned serial_call_bulk = 120;

/// How often a loop's body runs each time the loop does, in the typical launch.
double typical_length(const Loop& loop, ScalarEvolution& evolution, const Typical& typical) {
  const SCEV* turns = evolution.getSymbolicMaxBackedgeTakenCount(&loop);
  // A counter that doubles or halves does not last long.
  const bool is_geometric = any_of(loop.getHeader()->phis(), [&](const PHINode& phi) {
    const auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
    return next && next->isShift() && next->getOperand(0) == &phi;
  });
  const double guess = is_geometric ? geometric_length : unknown_length;
  if (isa<SCEVCouldNotCompute>(turns)) return guess;
  ValueToSCEVMapTy values;
  SCEVExprContains(turns, [&](const SCEV* part) {
    const auto* unknown = dyn_cast<SCEVUnknown>(part);
    auto* value = dyn_cast_or_null<ConstantInt>(unknown ? typical_value(unknown->getValue(), typical) : nullptr);
    if (value) values[unknown->getValue()] = evolution.getConstant(value);
    return false;
  });
  const auto* count = dyn_cast<SCEVConstant>(SCEVParameterRewriter::rewrite(turns, evolution, values));
  if (!count || count->getAPInt().getActiveBits() > 30) return guess;
  const auto length = static_cast<double>(count->getAPInt().getZExtValue() + 1);
  return loop.getExitingBlock() && !isa<SCEVCouldNotCompute>(evolution.getBackedgeTakenCount(&loop))
             ? length
             : std::min(length, guess);
}

/// Cycles from a vector instruction's operands to its result, roughly.
double latency_of(const Instruction& instruction) {
  if (isa<PHINode, BitCastInst, FreezeInst, StoreInst>(instruction)) return 0;
  if (instruction.getOpcode() == Instruction::FDiv || instruction.isIntDivRem()) return 12;
  if (isa<LoadInst>(instruction) || isa<FPMathOperator>(instruction)) return isa<SelectInst>(instruction) ? 1 : 4;
  return isa<CallInst, CastInst>(instruction) ? 2 : instruction.getOpcode() == Instruction::Mul ? 4 : 1;
}

/// The longest chain of varying instructions in the block, in cycles.
double critical_path(const BasicBlock& block, const Lanes& lanes) {
  DenseMap<const Value*, double> ready;
  double longest = 0;
  for (const Instruction& instruction : block) {
    if (!lanes.along(&instruction).is_varying()) continue;
    double start = 0;
    for (const Value* operand : instruction.operands()) start = std::max(start, ready.lookup(operand));
    longest = std::max(longest, ready[&instruction] = start + latency_of(instruction));
  }
  return longest;
}

}  // namespace

std::array<unsigned, 3> dimension_order(unsigned along) {
  if (along == Plan::y) return {1, 0, 2};
  if (along == Plan::z) return {2, 1, 0};
  return {0, 1, 2};
}

Planner::Planner(Function& item, const PlanLimits& limits, const VariantRequest& request, const Facts& facts,
                 const CpuTarget& target)
    : limits_(limits),
      facts_(facts),
      sample_(request.sample_header()),
      threads_(request.threads),
      register_lanes_(target.vector_bytes / 4),
      spare_registers_(target.has_mask_registers || !target.triple.starts_with("x86") ? 26 : 12),
      typical_{request.sample} {
  const Size3& sizes = limits.flat ? sample_.global : sample_.local;
  while (along_ < Plan::z && sizes[along_] == 1) ++along_;
  if (sizes[along_] == 1) along_ = Plan::x;
  profile_ = survey(item, along_);
  for (unsigned d = along_ + 1; limits.flat && d < 3; ++d) {
    const bool is_cramped = extent(along_) < register_lanes_ / 2;
    if (sizes[d] < 4 || (profile_.scattered == 0 && !is_cramped)) continue;
    const Profile other = survey(item, d);
    if (is_cramped ? sizes[d] > extent(along_)
                   : other.scattered * 1.2 < profile_.scattered && sizes[d] >= register_lanes_) {
      along_ = d;
      profile_ = other;
    }
  }
}

Planner::Profile Planner::survey(Function& item, unsigned along) const {
  const auto order = dimension_order(along);
  const Tile tile{register_lanes_, 2, Param::x + order[0], Param::x + order[1], register_lanes_, limits_.small_objects};
  const Lanes lanes(item, tile);
  LoopAnalyses a(item);
  DenseMap<const Loop*, double> weights{{nullptr, 1}};
  Profile p;
  const bool has_rows = row_extent({.along = along}) > 1;
  double busiest = 0;
  for (const Loop* loop : a.loops.getLoopsInPreorder()) {
    const double weight = weights.lookup(loop->getParentLoop()) * typical_length(*loop, a.evolution, typical_);
    weights[loop] = weight;
    if (weight < busiest) continue;
    busiest = weight;
    p.carried = count_if(loop->getHeader()->phis(), [&](const PHINode& phi) { return lanes.along(&phi).is_varying(); });
    p.carries_real =
        any_of(loop->getHeader()->phis(), [](const PHINode& phi) { return phi.getType()->isFloatingPointTy(); });
    SmallVector<BasicBlock*> exits;
    loop->getExitBlocks(exits);
    p.has_divergent_loop = any_of(exits, [&](const BasicBlock* exit) { return lanes.flow().step_of(exit).is_join; });
  }
  for (BasicBlock& block : item) {
    const double weight = weights.lookup(a.loops.getLoopFor(&block));
    p.latency += weight * critical_path(block, lanes);
    for (Instruction& instruction : block) {
      p.cost += weight;
      Value* pointer = getLoadStorePointerOperand(&instruction);
      if (!isa<StoreInst>(instruction) && !lanes.along(&instruction).is_varying()) continue;
      if (instruction.isTerminator() || isa<GetElementPtrInst>(instruction)) continue;
      const unsigned size = element_size(pointer ? getLoadStoreType(&instruction) : instruction.getType());
      ++p.size;
      const bool is_serial =
          pointer
              ? lanes.along(pointer).is_varying() && !isa<AllocaInst>(getUnderlyingObject(pointer))
              : instruction.mayReadOrWriteMemory() || (size == 8 && instruction.isIntDivRem() && register_lanes_ < 16);
      const bool is_serial_call =
          isa<CallInst>(instruction) && primitive_of(&instruction) == Primitive::none && instruction.mayWriteToMemory();
      p.bulk += is_serial_call ? serial_call_bulk : is_serial ? 3 * register_lanes_ : pointer ? 4 : 1;
      p.varying += weight;
      p.looked_up += pointer && lanes.along(pointer).is_varying() ? weight : 0;
      p.in_loops += weight > 1 ? weight : 0;
      p.wide += size == 8 && !instruction.isCast() ? weight : 0;
      if (!pointer || size == 0 || getLoadStoreAddressSpace(&instruction) == WEFT_PRIVATE) continue;
      const Shape &shape = lanes.along(pointer), &across = lanes.across(pointer);
      if (shape.is_uniform()) continue;
      const bool is_dense =
          std::abs(shape.is_linear() ? shape.offset(1) : likely_stride(pointer, lanes).value_or(INT32_MAX)) <= 16;
      p.memory += weight;
      p.stored_bytes +=
          isa<StoreInst>(instruction) && getLoadStoreAddressSpace(&instruction) != WEFT_LOCAL ? weight * size : 0;
      p.narrow_memory += size < 4 && shape.has_stride(size) ? weight : 0;
      (is_dense ? p.contiguous : p.scattered) += weight;
      const Loop* loop = a.loops.getLoopFor(&block);
      const bool is_in_long_loop =
          loop && loop->getNumBlocks() == 1 && weight >= unknown_length * weights.lookup(loop->getParentLoop());
      p.walked += !is_dense && is_in_long_loop && step_per_iteration(pointer, *loop, a.evolution) == size ? weight : 0;
      p.shared_by_rows += has_rows && across.is_uniform() ? weight : 0;
      p.transposed += !is_dense && across.has_stride(size) ? weight : 0;
    }
  }
  // A work-item that paused in a critical section would keep its lock.
  p.can_chunk = !limits_.waits && find_loop_to_chunk(item, lanes) != nullptr;
  return p;
}

uint64_t Planner::extent(unsigned along) const {
  if (limits_.flat) return sample_.global[along];
  return along == Plan::linear ? sample_.local[0] * sample_.local[1] * sample_.local[2] : sample_.local[0];
}

uint64_t Planner::row_extent(const Plan& plan) const {
  if (plan.along == Plan::linear) return 1;
  return limits_.flat ? sample_.global[dimension_order(plan.along)[1]] : sample_.local[1];
}

Plan Planner::allow(Plan plan) const {
  if (plan.plain) plan = {.plain = 1};
  while (plan.lanes > 1 && limits_.private_bytes * plan.lanes * plan.rows > most_tile_private_bytes) {
    (plan.rows > 1 ? plan.rows : plan.lanes) /= 2;
  }
  if (!limits_.can_defer) plan.defer = 0;
  if (limits_.sub_group_size != 0) plan.lanes = limits_.sub_group_size;
  if (limits_.flat) {
    if (plan.along == Plan::linear) plan.along = Plan::x;
  } else if (plan.along != Plan::x || limits_.sub_group_size != 0 || facts_.local_size(0) == 0) {
    plan.along = Plan::linear;
  }
  if (plan.along == Plan::linear || plan.lanes <= pair_lanes || row_extent(plan) == 1) plan.rows = 1;
  if (plan.lanes == 1) plan.interior = plan.chunk = plan.stream = 0;
  if (!profile_.can_chunk || limits_.sub_group_size != 0 || limits_.private_bytes > most_chunked_private_bytes)
    plan.chunk = 0;
  if (plan.chunk != 0) plan.interior = 1;
  if (!limits_.can_stream) plan.stream = 0;
  if (!limits_.flat || (plan.chunk == 0 && row_extent(plan) == 1)) {
    plan.block = 0;
  } else if (plan.block != 0 || plan.chunk != 0) {
    const uint64_t usual = row_extent(plan) > 1 ? 64 : std::clamp<uint64_t>(extent(plan.along) / threads_, 1, 2048);
    plan.block = alignTo(plan.block != 0 ? plan.block : usual, plan.lanes);
  }
  return plan;
}

/// Further registers in a row hide latency, as long as the values that loops carry still fit.
unsigned Planner::registers_in_a_row(bool hot) const {
  const Profile& p = profile_;
  if (p.scattered > p.contiguous && p.scattered * 16 > p.varying) return 1;
  const double chains = p.varying / std::max(p.latency, 1.0);
  const bool is_short = p.in_loops == 0 && p.size < 100;
  unsigned registers = chains > 3 ? 1 : chains > 1.5 || is_short ? 2 : chains > 0.4 || p.has_divergent_loop ? 4 : 8;
  if (p.narrow_memory > p.memory / 2 && p.size < 120) registers = 4;
  if (!hot) {
    const bool is_cheap = p.size < 60, is_chain = chains <= 1.5 && p.size > 300;
    registers = std::min(registers, p.in_loops == 0 ? 1U : is_cheap ? 4U : is_chain ? 2U : 1U);
  }
  while (registers > 1 && registers * (p.carried + (p.has_divergent_loop ? 2 : 0)) > spare_registers_) registers /= 2;
  while (registers > 1 && registers * p.bulk > large_kernel) registers /= 2;
  return registers;
}

/// Whether a work-item spends its time in loops, waiting for its own results.
bool Planner::suits_pairs() const {
  return profile_.in_loops > profile_.varying / 2 && profile_.varying < 3 * profile_.latency &&
         !profile_.has_divergent_loop;
}

Plan Planner::choose(bool hot) const {
  const Profile& p = profile_;
  const bool is_thorough = hot && p.bulk <= large_kernel;
  Plan plan{.lanes = register_lanes_, .along = along_, .interior = is_thorough, .unroll = is_thorough};
  if (p.wide > p.varying / 2) plan.lanes = std::max(plan.lanes / 2, 4U);
  unsigned registers = registers_in_a_row(hot);
  if (hot && p.size < 600 && p.shared_by_rows >= p.memory / 3 && p.shared_by_rows > 4) {
    plan.rows = 4;
    registers = std::min(registers, 2U);
    while (plan.rows > 1 && plan.rows * registers * p.carried > spare_registers_)
      (registers > 1 ? registers : plan.rows) /= 2;
  } else if (hot && p.transposed > 0 && p.carried <= 1) {
    plan.rows = 8;
    registers = limits_.flat ? 1 : 2;
  }
  plan.lanes = std::min(plan.lanes * registers, 64U);
  if (plan.rows > 1) plan.block = 64;
  if (hot && p.can_chunk && plan.rows == 1) plan.chunk = 8;
  plan.defer = hot && p.cost * static_cast<double>(sample_.work_items()) > deferred_cost;
  // Lanes that gather nearly all that they use and leave a loop at different times only get in each other's way.
  if (p.has_divergent_loop && p.scattered > p.contiguous && p.scattered * 5 > p.varying) plan.lanes = 1;
  // A work-item that streams through its own stretch of memory has the vectors in its loop, if no sum fixes the order.
  if (hot && p.walked > 0.9 * p.memory && !p.carries_real && p.carried <= 2) plan.lanes = 1;
  // Nor does it pay to compile a large kernel that would mostly run lane by lane.
  if (p.bulk > large_kernel && p.bulk > 4 * p.size) plan.lanes = 1;
  if (limits_.flat && sample_.work_items() / threads_ < fewest_vector_lanes) {
    plan = suits_pairs() ? Plan{.lanes = pair_lanes, .along = along_, .interior = 1} : Plan{.unroll = plan.unroll};
  }
  return allow(fit_to_launch(plan, hot));
}

/// Shrinks the tile until the launch, or its work-groups, can fill it.
Plan Planner::fit_to_launch(Plan plan, bool hot) const {
  if (!limits_.flat) {
    const bool fills_rows = sample_.local[0] % std::min(plan.lanes, register_lanes_) == 0;
    plan.along = fills_rows || extent(Plan::linear) == sample_.local[0] ? Plan::x : Plan::linear;
  }
  const uint64_t useful =
      limits_.flat ? std::min(extent(plan.along), sample_.work_items() / threads_) : extent(plan.along);
  // A flat kernel's first variant may go on to run far larger launches.
  const unsigned fewest = limits_.flat && !hot ? register_lanes_ : 4;
  const auto is_too_wide = [&] {
    return plan.lanes >= 2 * useful || (!limits_.flat && plan.lanes > register_lanes_ && useful % plan.lanes != 0);
  };
  while (plan.lanes > fewest && is_too_wide()) plan.lanes /= 2;
  while (plan.rows > row_extent(plan)) plan.rows /= 2;
  return plan;
}

std::vector<Plan> Planner::neighbours(const Plan& plan) const {
  std::vector<Plan> found;
  const auto offer = [&](bool worthwhile, auto change) {
    Plan other = plan;
    change(other);
    other = allow(other);
    const bool fits = other.lanes <= 64 && other.lanes < 2 * extent(other.along) &&
                      other.rows <= std::min<uint64_t>(8, row_extent(other));
    if (worthwhile && fits && other != plan && !is_contained(found, other)) found.push_back(other);
  };
  const Profile& p = profile_;
  if (plan.lanes == 1) {
    offer(true, [&](Plan& o) { o = choose(true); });
    offer(true, [&](Plan& o) {
      o = {.lanes = register_lanes_, .along = along_, .interior = 1, .unroll = 1, .defer = o.defer};
    });
    offer(true, [](Plan& o) { o.unroll ^= 1; });
    return found;
  }
  const bool may_grow = plan.lanes * plan.rows * p.bulk < 2 * large_kernel * register_lanes_;
  const bool is_irregular = p.scattered > p.contiguous || p.has_divergent_loop;
  const auto alone = [](Plan& o) { o = {.unroll = 1, .defer = o.defer}; };
  const bool wanders = p.has_divergent_loop && p.looked_up * 12 > p.varying;
  const bool mostly_gathers = p.scattered * (p.scattered > p.contiguous ? 8 : 5) > p.varying;
  offer(plan.lanes == pair_lanes || wanders || mostly_gathers, alone);
  offer(suits_pairs() && p.looked_up * 12 > p.varying,
        [](Plan& o) { o = {.lanes = pair_lanes, .along = o.along, .interior = 1}; });
  const double written = p.stored_bytes * static_cast<double>(sample_.work_items());
  offer(written > streamed_bytes && p.varying < 16 * p.memory, [](Plan& o) { o.stream ^= 1; });
  offer(may_grow, [](Plan& o) { o.lanes *= 2; });
  offer(plan.lanes > 4, [](Plan& o) { o.lanes /= 2; });
  offer(may_grow && p.memory > 2, [](Plan& o) { o.rows *= 2; });
  offer(plan.rows > 1, [](Plan& o) { o.rows /= 2; });
  offer(true, [](Plan& o) { o.chunk = o.chunk != 0 ? 0 : o.rows > 1 ? 128 : 8; });
  offer(plan.chunk != 0 && plan.chunk < 256, [](Plan& o) { o.chunk *= 4; });
  offer(plan.chunk > 2, [](Plan& o) { o.chunk /= 2; });
  offer(p.in_loops > 0 || limits_.has_barriers, [](Plan& o) { o.unroll ^= 1; });
  offer(p.scattered + p.shared_by_rows > 0, [](Plan& o) { o.block = o.block != 0 ? 0 : 64; });
  offer(plan.block != 0 && plan.block < extent(plan.along), [](Plan& o) { o.block *= 4; });
  offer(plan.rows > 1 && plan.lanes > 4, [](Plan& o) { o.lanes /= 2, o.rows *= 2; });
  offer(plan.rows > 1, [](Plan& o) { o.lanes *= 2, o.rows /= 2; });
  offer(!limits_.flat && extent(Plan::linear) > extent(Plan::x),
        [](Plan& o) { o.along = o.along == Plan::x ? Plan::linear : Plan::x; });
  offer(limits_.flat && p.scattered > 0, [](Plan& o) { o.along = o.along == Plan::x ? Plan::y : Plan::x; });
  offer(is_irregular || p.carried > 8 || p.size > 200 || p.contiguous < p.memory, alone);
  offer(limits_.has_barriers, [](Plan& o) { o.interior ^= 1; });
  offer(true, [](Plan& o) { o.defer ^= 1; });
  return found;
}

}  // namespace weft::compiler
