#include "compiler/target/cpu_target.h"

#include <CL/cl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <algorithm>

#include "support/error.h"
#include "support/log.h"
#include "support/settings.h"

namespace weft::compiler {

using namespace llvm;

namespace {

/// Switches off every feature that the x86 level does not have.
void hold_to_level(StringMap<bool>& features, std::string_view level) {
  const char* model = level == "sse2"   ? "x86-64"
                      : level == "sse4" ? "x86-64-v2"
                      : level == "avx2" ? "x86-64-v3"
                                        : nullptr;
  if (!model) {
    if (!level.empty() && level != "avx512")
      log("WEFT_CPU_LEVEL is sse2, sse4, avx2 or avx512; ignoring '", level, "'");
    return;
  }
  SmallVector<StringRef> named;
  X86::getFeaturesForCPU(model, named);
  StringMap<bool> allowed{{"64bit", true}, {"sse2", true}};  // LLVM leaves these out of its list for "x86-64".
  for (const StringRef name : named) {
    allowed[name] = true;
    X86::updateImpliedFeatures(name, true, allowed);
  }
  for (auto& feature : features) feature.second &= allowed.lookup(feature.first());
}

CpuTarget describe(const std::string& triple, StringRef name, StringMap<bool> features) {
  CpuTarget target{.triple = triple, .name = name.str()};
  if (Triple(target.triple).isX86()) {
    if (target.name == "generic") target.name = "x86-64";
    target.has_fma = features.lookup("fma");
    target.has_mask_registers =
        features.lookup("avx512bw") && features.lookup("avx512vl") && features.lookup("avx512dq");
    target.vector_bytes = target.has_mask_registers ? 64 : features.lookup("avx2") ? 32 : 16;
    // On AMD's processors a gather instruction costs as much as separate loads do.
    target.has_fast_gather = features.lookup("avx2") && !features.lookup("sse4a") && !target.name.starts_with("znver");
    features["fast-gather"] = features.lookup("avx2");
  } else {
    target.has_fma = true;
  }
  std::vector<std::string> list;
  for (const auto& feature : features) list.push_back((feature.second ? "+" : "-") + feature.first().str());
  std::ranges::sort(list);
  target.features = join(list, ",");
  return target;
}

CpuTarget detect() {
  StringMap<bool> features = sys::getHostCPUFeatures();
  if (Triple(sys::getProcessTriple()).isX86()) hold_to_level(features, setting(Setting::cpu_level));
  return describe(sys::getProcessTriple(), sys::getHostCPUName(), std::move(features));
}

}  // namespace

CpuTarget named_cpu(const std::string& name) {
#define WEFT_INITIALISE(backend)                                                                                 \
  LLVMInitialize##backend##TargetInfo(), LLVMInitialize##backend##Target(), LLVMInitialize##backend##TargetMC(), \
      LLVMInitialize##backend##AsmPrinter()
  WEFT_INITIALISE(X86);
  WEFT_INITIALISE(AArch64);
  for (const char* text : {"x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"}) {
    const Triple triple(text);
    std::string problem;
    const Target& backend = *TargetRegistry::lookupTarget(triple, problem);
    const auto model = [&](StringRef cpu) {
      return std::unique_ptr<MCSubtargetInfo>(backend.createMCSubtargetInfo(triple, cpu, ""));
    };
    if (!model("")->isCPUStringValid(name)) continue;
    StringMap<bool> features;
    for (const SubtargetFeatureKV& feature : model(name)->getEnabledProcessorFeatures()) features[feature.Key] = true;
    return describe(text, name, std::move(features));
  }
  fail(CL_INVALID_VALUE, "no processor is called '", name.c_str(),
       "'; try x86-64-v3, skylake-avx512, znver4 or neoverse-v2");
}

const CpuTarget& host_cpu() {
  static const CpuTarget target = detect();
  return target;
}

}  // namespace weft::compiler
