#include "compiler/build.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "compiler/binary.h"
#include "compiler/cache.h"
#include "compiler/frontend/check_support.h"
#include "compiler/frontend/executable.h"
#include "compiler/frontend/opencl_c.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/spirv/spirv.h"
#include "compiler/ir.h"
#include "compiler/plan.h"
#include "compiler/threads.h"
#include "support/error.h"
#include "support/journal.h"
#include "support/log.h"

namespace weft::compiler {
namespace {

/// Makes a program's IR and describes its kernels in the `Module`, or logs why it cannot.
using Translation =
    std::function<std::unique_ptr<llvm::Module>(Module&, llvm::LLVMContext&, BuildLog&, OutsideInputs&)>;

std::string bitcode_of(const llvm::Module& module) {
  llvm::SmallVector<char, 0> bytes;
  llvm::BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.data(), bytes.size()};
}

void log_llvm_error(const llvm::DiagnosticInfo* diagnostic, void* log) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  static_cast<BuildLog*>(log)->error(text_of(*diagnostic));
}

void translate_into(Module& module, const Translation& translate, BuildLog& log, OutsideInputs& inputs) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  context.setDiagnosticHandlerCallBack(log_llvm_error, &log);
  Plan{}.with(module.options.plan);  // Throws for an invalid plan, which a binary of format version 1 may hold.
  const std::unique_ptr<llvm::Module> code = translate(module, context, log, inputs);
  if (!log.failed) module.bitcode = bitcode_of(*code);
}

/// The last step of each translation that links.
void finish_translation(llvm::Module* code, Module& module, const Language& language, BuildLog& log) {
  if (!log.failed && module.kind == ModuleKind::executable) make_executable(*code, module, language, log);
}

/// The result that the cache holds for `key` if the files that it read are unchanged, or else a new one.
BuildResult build(const Digest& key, ModuleKind kind, const CodeOptions& options, const Translation& translate) {
  const TimedSpan span("build", "(programs)");
  if (const std::optional<std::string> entry = cache_load(key)) {
    std::vector<Dependency> files;
    std::string text;
    auto module = std::make_shared<Module>();
    ArchiveReader archive(*entry);
    archive(files, text, *module);
    if (archive.complete() && std::ranges::all_of(files, &Dependency::is_unchanged)) {
      log("build: found in the cache");
      return {std::move(module), std::move(text)};
    }
  }

  Module module{.kind = kind, .options = options};
  BuildLog log;
  OutsideInputs inputs;
  try {
    run_on_compiler_thread([&] { translate_into(module, translate, log, inputs); });
  } catch (const Error& error) {
    log.error(error.what());
  }
  if (log.failed) return {nullptr, std::move(log.text)};

  BuildResult result{seal(std::move(module)), std::move(log.text)};
  if (!inputs.clock) {
    ArchiveWriter archive;
    archive(inputs.files, result.log, *result.module);
    cache_store(key, archive.bytes());
  }
  return result;
}

/// The cache's key for one of the functions of build.h. `details` holds whatever else the result depends on.
Digest key_of(std::string_view function, std::string_view input, std::string_view options, const Language& language,
              ArchiveWriter& details) {
  details(language.extensions, language.features, language.device_version, language.fast_fma, language.sub_group_sizes);
  return digest_of({function, input, options, setting(Setting::build_options), details.bytes()});
}

Step step_for(ModuleKind kind) { return kind == ModuleKind::executable ? Step::build : Step::compile; }

void require_uniform_groups(llvm::Module* module, bool required) {
  if (module == nullptr || !required) return;
  for (llvm::Function& function : *module) {
    if (is_kernel(function)) function.addFnAttr(uniform_groups_attribute, "true");
  }
}

/// Withdraws the permission to approximate divisions and square roots, which the front ends give by default.
void require_exact_division(llvm::Module* module, bool required) {
  if (module == nullptr || !required) return;
  for (llvm::Function& function : *module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      instruction.setMetadata(llvm::LLVMContext::MD_fpmath, nullptr);
    }
  }
}

/// Options that a later step adds to those that a module was made with.
CodeOptions with_added(CodeOptions options, const CodeOptions& added) {
  options.optimise = options.optimise && added.optimise;
  options.debug = options.debug || added.debug;
  options.relaxed_math = options.relaxed_math || added.relaxed_math;
  options.flush_denormals = options.flush_denormals || added.flush_denormals;
  options.specialise = options.specialise || added.specialise;
  if (!added.plan.empty()) options.plan = added.plan;
  return options;
}

/// One set of options covers a whole module, so its arithmetic is relaxed only where every part allows that.
CodeOptions linked_options(std::span<const std::shared_ptr<const Module>> inputs, const CodeOptions& given) {
  CodeOptions options = given;
  bool relaxed = true;
  bool flush = true;
  for (const auto& input : inputs) {
    const CodeOptions part = input->kind == ModuleKind::object ? with_added(input->options, given) : input->options;
    relaxed = relaxed && part.relaxed_math;
    flush = flush && part.flush_denormals;
    options = with_added(part, options);
  }
  options.relaxed_math = relaxed;
  options.flush_denormals = flush;
  return options;
}

std::unique_ptr<llvm::Module> parse_bitcode(const Module& input, llvm::LLVMContext& context, BuildLog& log) {
  auto code = llvm::parseBitcodeFile(llvm::MemoryBufferRef(input.bitcode, "program"), context);
  if (code) return std::move(*code);
  log.error("a binary cannot be read: ", llvm::toString(code.takeError()));
  return nullptr;
}

std::unique_ptr<llvm::Module> link_bitcode(std::span<const std::shared_ptr<const Module>> inputs,
                                           llvm::LLVMContext& context, BuildLog& log) {
  auto linked = std::make_unique<llvm::Module>("program", context);
  llvm::Linker linker(*linked);
  for (const auto& input : inputs) {
    std::unique_ptr<llvm::Module> part = parse_bitcode(*input, context, log);
    if (part && linker.linkInModule(std::move(part))) log.error("the programs cannot be linked");
    if (log.failed) return nullptr;
  }
  return linked;
}

BuildResult link_as(ModuleKind kind, std::span<const std::shared_ptr<const Module>> inputs, const BuildOptions& given,
                    const Language& language) {
  ArchiveWriter details;
  details(kind, given.code, given.exact_division);
  for (const auto& input : inputs) details(input->digest);
  return build(key_of("link", "", "", language, details), kind, linked_options(inputs, given.code),
               [&](Module& result, llvm::LLVMContext& context, BuildLog& log, OutsideInputs&) {
                 auto module = link_bitcode(inputs, context, log);
                 require_exact_division(module.get(), given.exact_division);
                 finish_translation(module.get(), result, language, log);
                 return module;
               });
}

/// Builds an executable binary whose code has to change.
BuildResult rewrite_executable(const Module& binary, const CodeOptions& options, bool exact_division,
                               const Language& language) {
  ArchiveWriter details;
  details(binary.digest, options, exact_division);
  return build(key_of("rewrite", "", "", language, details), ModuleKind::executable, options,
               [&](Module& result, llvm::LLVMContext& context, BuildLog& log, OutsideInputs&) {
                 result.kernels = binary.kernels;
                 result.globals_bytes = binary.globals_bytes;
                 auto module = parse_bitcode(binary, context, log);
                 if (module && binary.format_version < current_format_version) upgrade_executable(*module, log);
                 require_exact_division(module.get(), exact_division);
                 return module;
               });
}

}  // namespace

BuildResult compile(const Source& source, std::string_view options, const Language& language, ModuleKind kind) {
  BuildOptions parsed = parse_options(options, step_for(kind));
  ArchiveWriter details;
  details(kind);
  for (const auto& [name, text] : source.headers) details(name, text);
  const Digest key = key_of("source", source.text, options, language, details);

  // Source locations cost time, so the program is translated again with them only if its IR has an error. An object
  // then keeps them, and the link reports the error if a kernel reaches it.
  bool needs_locations = false;
  const auto translate = [&](Module& result, llvm::LLVMContext& context, BuildLog& log, OutsideInputs& inputs) {
    auto module = translate_source(source, parsed, language, kind, context, log, inputs);
    if (module == nullptr) return module;
    const bool has_locations = parsed.line_tables || parsed.describe || parsed.code.debug;
    require_uniform_groups(module.get(), parsed.uniform_groups);
    if (kind == ModuleKind::object && !has_locations) check_object(*module, language, log);
    finish_translation(module.get(), result, language, log);
    needs_locations = log.failed && !has_locations;
    return module;
  };
  BuildResult result = build(key, kind, parsed.code, translate);
  if (!needs_locations) return result;
  parsed.line_tables = true;
  return build(key, kind, parsed.code, translate);
}

BuildResult compile(const SpirV& spirv, std::string_view options, const Language& language, ModuleKind kind) {
  const BuildOptions parsed = parse_options(options, step_for(kind));
  ArchiveWriter details;
  details(kind);
  for (const auto& [id, bytes] : spirv.constants) details(id, bytes);
  return build(key_of("SPIR-V", spirv.bytes, options, language, details), kind, parsed.code,
               [&](Module& result, llvm::LLVMContext& context, BuildLog& log, OutsideInputs&) {
                 auto module = translate_spirv(spirv, context, log);
                 if (module && !parsed.exact_division) allow_inexact_division(*module);
                 require_uniform_groups(module.get(), parsed.uniform_groups);
                 finish_translation(module.get(), result, language, log);
                 return module;
               });
}

BuildResult link(std::span<const std::shared_ptr<const Module>> inputs, std::string_view options,
                 const Language& language) {
  const BuildOptions parsed = parse_options(options, Step::link);
  return link_as(parsed.create_library ? ModuleKind::library : ModuleKind::executable, inputs, parsed, language);
}

BuildResult rebuild(const std::shared_ptr<const Module>& binary, std::string_view options, const Language& language) {
  const BuildOptions given = parse_options(options, Step::build);
  if (binary->kind != ModuleKind::executable) return link_as(ModuleKind::executable, {&binary, 1}, given, language);
  BuildLog log;
  for (const KernelInfo& kernel : binary->kernels) check_device_support(kernel, language, "", log);
  if (log.failed) return {nullptr, std::move(log.text)};

  const CodeOptions merged = with_added(binary->options, given.code);
  if (given.exact_division || binary->format_version < current_format_version) {
    return rewrite_executable(*binary, merged, given.exact_division, language);
  }
  if (merged == binary->options) return {binary, ""};
  Module changed = *binary;
  changed.options = merged;
  return {seal(std::move(changed)), ""};
}

}  // namespace weft::compiler
