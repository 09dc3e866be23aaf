#include "compiler/transform/limit_expression_depth.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr unsigned max_expression_depth = 96;

bool is_link_of_chain(const Instruction& instruction) {
  return instruction.getType()->isIntOrPtrTy() &&
         (isa<GetElementPtrInst>(instruction) ||
          is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl},
                       instruction.getOpcode()));
}

}  // namespace

void limit_expression_depth(Function& function) {
  if (function.isDeclaration()) return;
  DenseMap<const Value*, unsigned> depths;
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (Instruction& instruction : *block) {
      if (!is_link_of_chain(instruction)) continue;
      unsigned depth = 0;
      for (const Value* operand : instruction.operand_values()) depth = std::max(depth, depths.lookup(operand) + 1);
      if (depth < max_expression_depth) {
        depths[&instruction] = depth;
        continue;
      }
      Value* frozen = IRBuilder<>(instruction.getNextNode()).CreateFreeze(&instruction);
      instruction.replaceUsesWithIf(frozen, [&](const Use& use) { return use.getUser() != frozen; });
    }
  }
}

}  // namespace weft::compiler
