#include "compiler/transform/chunk_loop.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "abi/query.h"
#include "compiler/analysis/address.h"
#include "compiler/analysis/loop_analyses.h"
#include "compiler/analysis/records.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr int64_t far_apart = 256;

unsigned far_accesses(const Loop& loop, const Lanes& lanes, ScalarEvolution& evolution) {
  unsigned count = 0;
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& access : *block) {
      if (primitive_of(&access) != Primitive::none) return 0;
      Value* pointer = getLoadStorePointerOperand(&access);
      if (!pointer || !is_contained({WEFT_GLOBAL, WEFT_CONSTANT, WEFT_GENERIC}, getLoadStoreAddressSpace(&access)))
        continue;
      const Shape& shape = lanes.along(pointer);
      if (!shape.is_linear() || shape.is_uniform() || std::abs(shape.offset(1)) > 32) continue;
      if (std::abs(step_per_iteration(pointer, loop, evolution).value_or(0)) >= far_apart) ++count;
    }
  }
  return count;
}

}  // namespace

BasicBlock* find_loop_to_chunk(Function& item, const Lanes& lanes) {
  LoopAnalyses a(item);
  BasicBlock* best = nullptr;
  unsigned most = 0;
  for (const Loop* loop : a.loops) {
    const unsigned length = a.evolution.getSmallConstantMaxTripCount(loop);
    const unsigned count = length != 0 && length <= 16 ? 0 : far_accesses(*loop, lanes, a.evolution);
    if (count > most) best = loop->getHeader();
    most = std::max(most, count);
  }
  return best;
}

CallInst* chunk_loop(BasicBlock& header, unsigned iterations) {
  const DominatorTree dominators(*header.getParent());
  IRBuilder<> builder(&header, header.begin());
  PHINode* left = builder.CreatePHI(builder.getInt32Ty(), 2);
  const auto from = to_vector(map_range(predecessors(&header), [&](BasicBlock* block) {
    return std::pair(block, dominators.dominates(&header, block));
  }));
  builder.SetInsertPoint(header.getFirstNonPHIIt());
  Instruction* pause = SplitBlockAndInsertIfThen(builder.CreateIsNull(left), builder.GetInsertPoint(), false);
  BasicBlock* body = pause->getSuccessor(0);
  builder.SetInsertPoint(body, body->begin());
  PHINode* allowed = builder.CreatePHI(builder.getInt32Ty(), 2);
  allowed->addIncoming(left, &header);
  allowed->addIncoming(builder.getInt32(iterations), pause->getParent());
  Value* next = builder.CreateSub(allowed, builder.getInt32(1));
  for (const auto& [block, is_latch] : from) {
    left->addIncoming(is_latch ? next : builder.getInt32(0), block == &header ? body : block);
  }
  builder.SetInsertPoint(pause);
  return create_barrier(builder);
}

}  // namespace weft::compiler
