// Corrects how LLVM's code generators expand an unsigned absolute difference. Where they know which operand is the
// greater, they take the signed absolute value of the difference, which is wrong once its top bit is set.

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

/// Stands in for llvm::TargetLowering::expandABD (see --wrap in CMakeLists.txt).
#define WEFT_EXPAND_DIFFERENCE "_ZNK4llvm14TargetLowering9expandABDEPNS_6SDNodeERNS_12SelectionDAGE"
using Expand = llvm::SDValue(const llvm::TargetLowering*, llvm::SDNode*, llvm::SelectionDAG&);
Expand expand_difference __asm__("__wrap_" WEFT_EXPAND_DIFFERENCE);
Expand expand_as_llvm_does __asm__("__real_" WEFT_EXPAND_DIFFERENCE);

llvm::SDValue expand_difference(const llvm::TargetLowering* lowering, llvm::SDNode* node, llvm::SelectionDAG& graph) {
  for (const unsigned first : {0, 1}) {
    const llvm::SDValue greater = node->getOperand(first), lesser = node->getOperand(1 - first);
    if (node->getOpcode() == llvm::ISD::ABDU && graph.willNotOverflowSub(/*IsSigned=*/false, greater, lesser)) {
      return graph.getNode(llvm::ISD::SUB, llvm::SDLoc(node), node->getValueType(0), greater, lesser);
    }
  }
  return expand_as_llvm_does(lowering, node, graph);
}
