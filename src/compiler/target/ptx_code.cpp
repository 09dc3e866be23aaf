#include "compiler/target/ptx_code.h"

#include <CL/cl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "compiler/target/zero_signs.h"
#include "support/error.h"

namespace weft::compiler {

using namespace llvm;

namespace {

constexpr unsigned long_kernel = 1500;
/// From sm_90 on LLVM packs 16-bit integer arithmetic in pairs, and NVIDIA's assembler loses constants when it merges
/// such additions. Weft needs no newer instruction.
constexpr unsigned newest_instructions = 89;

/// Leaves out LLVM's splitting of addresses, which moves a constant wrongly across a narrowing that is then widened;
/// and for a long kernel, the passes whose time grows faster than the code.
struct PassChoice final : OptPassGate {
  explicit PassChoice(bool long_one) : is_long(long_one) {}

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef /*unit*/) const override {
    return pass != "separate-const-offset-from-gep" && !(is_long && (pass == "slsr" || pass == "nary-reassociate"));
  }

  bool is_long;
};

unsigned register_bits(StringRef name) {
  return name.starts_with("%rs") ? 16 : name.starts_with("%rd") ? 64 : name.starts_with("%r") ? 32 : 0;
}

/// Where a store keeps the low bits of a register that a floating-point instruction wrote, NVIDIA's assembler converts
/// the number to an integer instead. A move between the two prevents that.
std::string with_moves_before_narrowing(StringRef line) {
  unsigned stored_bits = 0;
  const auto [start, values] = line.split("], ");
  if (!line.ltrim().starts_with("st.") ||
      !to_integer(getToken(line).first.rsplit('.').second.drop_front(), stored_bits))
    return line.str();
  SmallVector<StringRef> operands;
  SplitString(values, operands, "{}, ;");
  std::string moves;
  SmallVector<std::string> names;
  for (const StringRef operand : operands) {
    const unsigned bits = register_bits(operand);
    const std::string& name = names.emplace_back(bits > stored_bits ? concat("%low", names.size()) : operand.str());
    if (bits > stored_bits)
      moves += concat(".reg .b", bits, ' ', name, "; mov.b", bits, ' ', name, ", ", operand.str(), "; ");
  }
  if (moves.empty()) return line.str();
  return concat("\t{ ", moves, start.ltrim().str(), "], ", names.size() == 1 ? names[0] : "{" + join(names, ", ") + "}",
                "; }");
}

}  // namespace

std::unique_ptr<TargetMachine> create_gpu_machine(const GpuTarget& target) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  const Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  const Target* backend = TargetRegistry::lookupTarget(triple, problem);
  require(backend != nullptr, CL_OUT_OF_RESOURCES, problem.c_str());
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(
      backend->createTargetMachine(triple, concat("sm_", std::min(target.capability, newest_instructions)),
                                   concat("+ptx", target.ptx_version), options, std::nullopt));
}

std::string emit_ptx(llvm::Module& module, TargetMachine& machine, const GpuTarget& target) {
  static PassChoice for_short(false), for_long(true);
  module.getContext().setOptPassGate(module.getInstructionCount() > long_kernel ? for_long : for_short);
  preserve_zero_signs(module);
  SmallString<0> text;
  raw_svector_ostream stream(text);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
  passes.run(module);
  std::string ptx;
  for (const StringRef line : split(text, '\n')) {
    ptx += line.starts_with(".target") ? concat(".target sm_", target.capability) : with_moves_before_narrowing(line);
    ptx += '\n';
  }
  return ptx;
}

}  // namespace weft::compiler
