#include "compiler/transform/block_copy.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "abi/query.h"
#include "compiler/analysis/local_fill.h"
#include "compiler/analysis/records.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr size_t most_kinds = 24, fewest_elements_in_a_run = 3;

/// Runs of elements that one sequence of vector instructions moves.
struct RunKind {
  const FillElement* model;
  SmallVector<int> picks;           // For each element of the target, which one of the source; -1 for a gap.
  SmallVector<uint32_t> offsets{};  // Of each run's source and target, in turn.
};

bool are_alike(const FillElement& a, const FillElement& b) {
  const auto is_same_step = [](const Instruction* p, const Instruction* q) {
    return p->isSameOperationAs(q) && (p->isCast() || p->getOperand(1) == q->getOperand(1));
  };
  const bool same_origin = isa<Constant>(a.origin) ? a.origin == b.origin : a.origin->getType() == b.origin->getType();
  return same_origin && a.source.is_beside(b.source) && std::ranges::equal(a.steps, b.steps, is_same_step);
}

/// Cuts the elements into runs whose source and target each fit a register. Empty where that does not pay.
std::vector<RunKind> find_runs(const LocalFill& fill, int64_t vector_bytes) {
  std::vector<RunKind> kinds;
  size_t runs = 0;
  for (auto next = fill.elements.begin(); next != fill.elements.end(); ++runs) {
    const auto& [start, model] = *next;
    const int64_t size = element_size(model.type()), source_size = element_size(model.origin->getType());
    const int64_t first = model.source.offset.constant;
    int64_t least = first, most = first;
    SmallVector<std::pair<int64_t, int64_t>> members;
    for (; next != fill.elements.end() && are_alike(next->second, model); ++next) {
      const int64_t to = next->first - start, from = next->second.source.offset.constant;
      if (to >= vector_bytes || to % size != 0 || (from - first) % source_size != 0 ||
          std::max(most, from) - std::min(least, from) >= vector_bytes)
        break;
      least = std::min(least, from), most = std::max(most, from);
      members.emplace_back(to / size, from);
    }
    SmallVector<int> picks(members.back().first + 1, PoisonMaskElem);
    for (const auto& [to, from] : members) picks[to] = static_cast<int>((from - least) / source_size);
    auto kind = find_if(kinds, [&](const RunKind& k) { return k.picks == picks && are_alike(*k.model, model); });
    if (kind == kinds.end()) kind = kinds.insert(kind, {&model, picks});
    if (kinds.size() > most_kinds || !isInt<32>(least) || !isInt<32>(start)) return {};
    kind->offsets.append({static_cast<uint32_t>(least), static_cast<uint32_t>(start)});
  }
  return runs * fewest_elements_in_a_run <= fill.elements.size() ? kinds : std::vector<RunKind>();
}

void copy_run(IRBuilder<>& b, const RunKind& kind, Value* source, Value* target) {
  const FillElement& model = *kind.model;
  const unsigned count = kind.picks.size();
  Value* vector = nullptr;
  if (source) {
    Type* span = FixedVectorType::get(model.origin->getType(), *max_element(kind.picks) + 1);
    vector = b.CreateShuffleVector(b.CreateAlignedLoad(span, source, Align(1)), kind.picks);
  } else {
    vector = b.CreateVectorSplat(count, model.origin);
  }
  for (Instruction* step : model.steps) {
    const auto* conversion = dyn_cast<CastInst>(step);
    vector = conversion ? b.CreateCast(conversion->getOpcode(), vector, FixedVectorType::get(step->getType(), count))
                        : b.CreateBinOp(cast<BinaryOperator>(step)->getOpcode(), vector,
                                        b.CreateVectorSplat(count, step->getOperand(1)));
  }
  if (is_contained(kind.picks, PoisonMaskElem)) {
    SmallVector<int> blend;
    for (const auto [index, pick] : enumerate(kind.picks))
      blend.push_back(static_cast<int>(index + (pick < 0 ? count : 0)));
    vector = b.CreateShuffleVector(vector, b.CreateAlignedLoad(vector->getType(), target, Align(1)), blend);
  }
  b.CreateAlignedStore(vector, target, Align(1));
}

/// A loop over a table of the offsets, which LLVM unrolls where it is short.
void copy_runs(IRBuilder<>& b, const RunKind& kind, Value* source, Value* target) {
  Constant* offsets = ConstantDataArray::get(b.getContext(), ArrayRef(kind.offsets));
  auto* table = new GlobalVariable(*b.GetInsertBlock()->getModule(), offsets->getType(), true,
                                   GlobalValue::PrivateLinkage, offsets);

  const auto [body, run] = SplitBlockAndInsertSimpleForLoop(b.getInt64(kind.offsets.size() / 2), b.GetInsertPoint());
  b.SetInsertPoint(body);
  const auto at = [&](Value* base, unsigned column) {
    Value* entry = b.CreateInBoundsGEP(ArrayType::get(b.getInt32Ty(), 2), table, {run, b.getInt32(column)});
    return b.CreatePtrAdd(base, b.CreateLoad(b.getInt32Ty(), entry));
  };
  copy_run(b, kind, source ? at(source, 0) : nullptr, at(target, 1));
}

}  // namespace

std::optional<BlockCopy> make_block_copy(Function& region, const Size3& local_size, const Typical& typical,
                                         unsigned vector_bytes) {
  Function* copy = create_item_function(region, "copy", Type::getInt1Ty(region.getContext()));
  IRBuilder<> b(BasicBlock::Create(region.getContext(), "entry", copy));
  GroupSums sums(region, typical, b);
  const std::optional<LocalFill> fill = find_local_fill(region, local_size, sums);
  const std::vector<RunKind> kinds = fill ? find_runs(*fill, vector_bytes) : std::vector<RunKind>();
  if (!fill || kinds.empty()) {
    copy->eraseFromParent();
    return {};
  }
  const auto base_of = [&](const GroupAddress& address) {
    return address.root ? b.CreatePtrAdd(sums.copy(address.root), sums.build(address.offset.factors)) : nullptr;
  };
  Value* target = base_of(fill->base);
  const auto sources = map_to_vector(kinds, [&](const RunKind& kind) { return base_of(kind.model->source); });
  Value* holds = sums.build_guard();
  Instruction* end = SplitBlockAndInsertIfThen(holds, b.CreateRet(holds), false);
  for (const auto& [kind, source] : zip(kinds, sources)) {
    b.SetInsertPoint(end);
    copy_runs(b, kind, source, target);
  }

  ValueToValueMapTy copies;
  Function* rest = CloneFunction(&region, copies);
  for (Instruction& step : make_early_inc_range(instructions(*rest))) {
    if (isa<StoreInst>(step) && getLoadStoreAddressSpace(&step) == WEFT_LOCAL) step.eraseFromParent();
  }
  return BlockCopy{copy, rest};
}

}  // namespace weft::compiler
