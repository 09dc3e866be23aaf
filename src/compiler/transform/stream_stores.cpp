#include "compiler/transform/stream_stores.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "compiler/transform/annotate_objects.h"

namespace weft::compiler {

using namespace llvm;

SmallVector<Instruction*> find_streamable_stores(Function& item, const KernelInfo& kernel, const Facts& facts) {
  SmallVector<std::pair<Instruction*, size_t>> stores;
  uint64_t read = facts.traits.overlapping;
  for (Instruction& instruction : instructions(item)) {
    // Streaming stores are not ordered with others, which an atomic or a fence may rely on.
    if (instruction.isAtomic() || instruction.isVolatile()) return {};
    const Value* pointer = accessed_pointer(instruction);
    const std::optional<size_t> argument = pointer ? argument_behind(pointer, kernel) : std::nullopt;
    if (argument && isa<StoreInst>(instruction)) stores.emplace_back(&instruction, *argument);
    if (argument && isa<LoadInst>(instruction)) read |= Traits::bit_of(*argument);
  }
  erase_if(stores, [&](const auto& store) { return (read & Traits::bit_of(store.second)) != 0; });
  return to_vector(make_first_range(stores));
}

}  // namespace weft::compiler
