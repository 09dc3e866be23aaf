#include "compiler/frontend/spirv/spirv.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Verifier.h>

#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/spirv/lowering.h"
#include "compiler/threads.h"

namespace weft::compiler {
namespace {

using namespace spirv;

void lower_module(Lowering& in, const std::map<uint32_t, std::string>& specialised) {
  const std::vector<Op>& ops = in.reader.ops();
  const auto first_function = std::ranges::find(ops, spv::OpFunction, &Op::code);
  const std::span declarations(ops.begin(), first_function);
  for (const Op& op : declarations) {
    require(
        op.code != spv::OpMemoryModel || (op[0] == spv::AddressingModelPhysical64 && op[1] == spv::MemoryModelOpenCL),
        invalid, "the module's addressing and memory models are not Physical64 and OpenCL");
    lower_declaration(in, op, specialised);
  }
  lower_functions(in, {first_function, ops.end()});
  for (const Op& op : declarations) {
    if (op.code == spv::OpEntryPoint) add_kernel(in, op);
  }
}

}  // namespace

std::unique_ptr<llvm::Module> translate_spirv(const SpirV& spirv, llvm::LLVMContext& context, BuildLog& log) {
  auto module = std::make_unique<llvm::Module>("<SPIR-V>", context);
  module->setTargetTriple(llvm::Triple(portable_triple));
  module->setDataLayout(module->getTargetTriple().computeDataLayout());
  try {
    const Reader reader(spirv.bytes);
    Lowering lowering(reader, *module);
    lower_module(lowering, spirv.constants);
  } catch (const Error& error) {
    log.error(error.what());
    return nullptr;
  }
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (!llvm::verifyModule(*module, &stream)) return module;
  log.error("the SPIR-V module is invalid: ", faults);
  return nullptr;
}

void allow_inexact_division(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& step : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&step);
      const bool is_root = call != nullptr && call->getCalledOperand()->getName().starts_with("_Z4sqrt");
      if (!step.getType()->getScalarType()->isFloatTy() || (!is_root && step.getOpcode() != llvm::Instruction::FDiv))
        continue;
      step.setMetadata(llvm::LLVMContext::MD_fpmath,
                       llvm::MDBuilder(module.getContext()).createFPMath(is_root ? 3 : 2.5));
    }
  }
}

std::map<uint32_t, size_t> inspect_spirv(std::string_view bytes) {
  std::map<uint32_t, size_t> sizes;
  run_on_compiler_thread([&] {
    const Reader reader(bytes);
    for (const Op& op : reader.ops()) {
      if (!llvm::is_contained({spv::OpSpecConstant, spv::OpSpecConstantTrue, spv::OpSpecConstantFalse}, op.code))
        continue;
      if (const Operands* id = reader.decoration(op.result, spv::DecorationSpecId))
        sizes[(*id)[0]] = reader.constant_size(op);
    }
  });
  return sizes;
}

}  // namespace weft::compiler
