#include <llvm/Analysis/ValueTracking.h>

#include "compiler/analysis/address.h"
#include "compiler/inspect/fpga_loop.h"
#include "compiler/transform/annotate_objects.h"
#include "support/text.h"

namespace weft::compiler {

using namespace llvm;

namespace {

int64_t size_of(const Instruction* access) {
  const Value* value = isa<LoadInst>(access) ? access : access->getOperand(isa<StoreInst>(access) ? 0 : 1);
  return static_cast<int64_t>(access->getDataLayout().getTypeStoreSize(value->getType()).getFixedValue());
}

/// Neighbouring accesses share a transfer. One that does not go on where the last iteration's ended is a new burst.
uint32_t global_cycles(const FpgaLoop& loop, const LoopArray& array) {
  struct Run {
    Instruction* first;
    AddressSum sum;
    std::map<int64_t, int64_t> sizes;  // By offset.
  };
  std::vector<Run> runs;
  for (Instruction* access : array.accesses) {
    AddressSum sum = sum_of(access);
    auto run = std::ranges::find_if(
        runs, [&](const Run& r) { return r.first->getOpcode() == access->getOpcode() && r.sum.is_beside(sum); });
    if (run == runs.end()) run = runs.insert(run, {access, sum});
    run->sizes[sum.constant] = size_of(access);
  }
  const int64_t width = std::max(loop.model.at("global-width"), 1U);
  uint32_t cycles = 0;
  for (const Run& run : runs) {
    const auto step = step_per_iteration(accessed_pointer(*run.first), loop.loop, loop.analyses.evolution);
    const int64_t span = run.sizes.rbegin()->first + run.sizes.rbegin()->second - run.sizes.begin()->first;
    const bool streams = step && std::abs(*step) <= span && !run.first->isAtomic();
    int64_t end = INT64_MIN, previous_end = INT64_MIN;
    for (const auto& [offset, size] : run.sizes) {
      const bool goes_on = offset <= std::exchange(previous_end, offset + size);
      if (offset + size <= end) continue;
      cycles += streams || goes_on ? 1 : loop.model.at("global-jump");
      end = offset + width;
    }
  }
  return divideCeil(cycles, std::max(loop.model.at("global-ports"), 1U));
}

SmallVector<unsigned, 3> dimensions_of(const Partition& partition, unsigned rank) {
  if (partition.dimension == Partition::every_dimension) return to_vector<3>(seq(rank));
  return {std::min(partition.dimension, rank) - 1};
}

/// Accesses whose banks have the same variable part are in different banks unless the constant parts agree too.
struct Bank {
  std::vector<AddressSum::Term> variable;
  std::vector<int64_t> constant;
};

Bank bank_of(Instruction* access, const LoopArray& array) {
  const AddressSum sum = sum_of(access);
  const SmallVector<uint64_t, 3> extents = array.extents();
  Bank bank{.variable = {{sum.root, 0}}};
  for (const Partition& partition : array.directives.partitions) {
    for (const unsigned d : dimensions_of(partition, extents.size())) {
      int64_t stride = size_of(access);
      if (array.type) {
        Type* element = array.type;
        for (unsigned i = 0; i <= d && element->isArrayTy(); ++i) element = element->getArrayElementType();
        stride = std::max<int64_t>(access->getDataLayout().getTypeAllocSize(element), 1);
      }
      const auto extent = static_cast<int64_t>(std::max<uint64_t>(extents[d], 1));
      const int64_t factor = partition.kind == Partition::complete ? extent : partition.factor;
      for (const auto& [value, scale] : sum.terms) {
        const bool is_of_dimension = std::abs(scale) >= stride && std::abs(scale) < stride * extent;
        const bool keeps_bank = partition.kind == Partition::cyclic && scale / stride % factor == 0;
        if (is_of_dimension && !keeps_bank) bank.variable.emplace_back(value, scale);
      }
      const int64_t index = mod(divideFloorSigned(sum.constant, stride), extent);
      bank.constant.push_back(partition.kind == Partition::block ? index / divideCeilSigned(extent, factor)
                                                                 : index % factor);
    }
  }
  std::ranges::sort(bank.variable);
  return bank;
}

uint32_t on_chip_cycles(const FpgaLoop& loop, const LoopArray& array) {
  std::map<std::vector<AddressSum::Term>, std::map<std::vector<int64_t>, uint32_t>> counts;
  for (Instruction* access : array.accesses) {
    const Bank bank = bank_of(access, array);
    counts[bank.variable][bank.constant] += isa<LoadInst, StoreInst>(access) ? 1 : 2;
  }
  uint32_t busiest = 0;
  for (const auto& [variable, by_constant] : counts) busiest += *max_element(make_second_range(by_constant));
  return divideCeil(busiest, std::max(loop.model.at("chip-ports"), 1U) * (array.directives.is_double_pumped ? 2 : 1));
}

std::string memory_text(const LoopArray& array) {
  if (array.is_global) return "global";
  if (array.is_registers()) return "registers";
  std::string text = "on-chip";
  for (const Partition& partition : array.directives.partitions) {
    text += partition.kind == Partition::complete
                ? ", complete"
                : concat(partition.kind == Partition::cyclic ? ", cyclic " : ", block ", partition.factor);
    text += concat(" in dimension ", dimensions_of(partition, array.extents().size())[0] + 1);
  }
  return text;
}

}  // namespace

AddressSum sum_of(Instruction* access) {
  const DataLayout& layout = access->getDataLayout();
  AddressSum sum = address_sum(accessed_pointer(*access), layout, true, [](const Value*) { return true; });
  int64_t folded = 0;  // Into a constant expression.
  sum.root = GetPointerBaseWithConstantOffset(sum.root, folded, layout);
  sum.constant += folded;
  return sum;
}

SmallVector<uint64_t, 3> LoopArray::extents() const {
  SmallVector<uint64_t, 3> found;
  for (const Type* part = type; part && part->isArrayTy(); part = part->getArrayElementType()) {
    found.push_back(part->getArrayNumElements());
  }
  if (found.empty()) found.push_back(type ? 1 : 1 << 30);
  return found;
}

bool LoopArray::is_registers() const {
  const SmallVector<uint64_t, 3> sizes = extents();
  return type && all_of(seq<unsigned>(sizes.size()), [&](unsigned d) {
           return sizes[d] == 1 || any_of(directives.partitions, [&](const Partition& partition) {
                    return partition.kind == Partition::complete &&
                           is_contained(dimensions_of(partition, sizes.size()), d);
                  });
         });
}

ArrayUse count_port_use(const FpgaLoop& loop, const LoopArray& array) {
  ArrayUse use{.name = array.name, .memory = memory_text(array)};
  for (const Instruction* access : array.accesses) {
    use.reads += isa<StoreInst>(access) ? 0 : 1;
    use.writes += isa<LoadInst>(access) ? 0 : 1;
  }
  use.cycles = array.is_global ? global_cycles(loop, array) : array.is_registers() ? 0 : on_chip_cycles(loop, array);
  return use;
}

}  // namespace weft::compiler
