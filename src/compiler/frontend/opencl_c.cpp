#include "compiler/frontend/opencl_c.h"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/ParseAST.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "abi/query.h"
#include "compiler/frontend/declaration_filter.h"
#include "compiler/frontend/fpga_hints.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/opaque_types.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/prelude.h"
#include "compiler/frontend/token_watcher.h"

/// Stands in for llvm::TargetExtType::get (see --wrap in CMakeLists.txt), so that Clang writes images, samplers,
/// pipes and events as pointers. With SPIR-V's target types it makes invalid casts and corrupts its own memory, for
/// example on `clk_event_t events[2] = {CLK_NULL_EVENT}`.
#define WEFT_GET_TARGET_TYPE \
  "_ZN4llvm13TargetExtType3getERNS_11LLVMContextENS_9StringRefENS_8ArrayRefIPNS_4TypeEEENS4_IjEE"
using GetType = llvm::Type*(llvm::LLVMContext&, llvm::StringRef, llvm::ArrayRef<llvm::Type*>, llvm::ArrayRef<unsigned>);
GetType opaque_type __asm__("__wrap_" WEFT_GET_TARGET_TYPE);
GetType target_type __asm__("__real_" WEFT_GET_TARGET_TYPE);
llvm::Type* opaque_type(llvm::LLVMContext& context, llvm::StringRef name, llvm::ArrayRef<llvm::Type*> types,
                        llvm::ArrayRef<unsigned> numbers) {
  return weft::compiler::writes_spirv ? target_type(context, name, types, numbers)
                                      : llvm::PointerType::get(context, WEFT_GLOBAL);
}

namespace weft::compiler {
namespace {

using namespace clang;

/// Prints diagnostics, but only so many warnings, and none of a line too long to read.
class LogPrinter final : public TextDiagnosticPrinter {
 public:
  LogPrinter(llvm::raw_ostream& stream, DiagnosticOptions& options) : TextDiagnosticPrinter(stream, options) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level != DiagnosticsEngine::Note) quiet_ = level < DiagnosticsEngine::Error && getNumWarnings() >= 100;
    if (!quiet_) TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }

 private:
  bool quiet_ = false;
};

struct Job {
  const Source& source;
  const BuildOptions& options;
  const Language& language;
  ModuleKind kind;
};

std::vector<std::string> clang_arguments(const Source& source, const BuildOptions& options, const Language& language) {
  // Inline bodies as for -O2, but no promises that kernels break: they pun types, read what they never wrote, and spin
  // on flags. Lifetime markers would send each `break` and `continue` through a switch, which hides where a loop ends.
  // `long double` and complex arithmetic take the forms that need no run-time library.
  constexpr llvm::StringLiteral always =
      "-fdeclare-opencl-builtins -nostdsysteminc -nobuiltininc -O2 -relaxed-aliasing -no-enable-noundef-analysis "
      "-disable-lifetime-markers -fno-finite-loops -ffp-contract=on -cl-kernel-arg-info -fno-ident "
      "-discard-value-names -fno-threadsafe-statics -fc++-static-destructors=none -ferror-limit 20 -fno-spell-checking "
      "-mlong-double-64 -complex-range=improved -Wno-unknown-warning-option -Wno-invalid-source-encoding";
  std::vector<std::string> arguments;
  for (const llvm::StringRef word : llvm::split(always, ' ')) arguments.push_back(word.str());
  llvm::append_values(arguments, "-triple", writes_spirv ? "spirv64-unknown-unknown" : portable_triple, "-x",
                      options.standard.cxx ? "clcpp" : "cl", concat("-cl-std=", options.standard.clang_name),
                      "-fbracket-depth", std::to_string(limits::bracket_depth));

  std::string extensions = "-cl-ext=-all,+cl_clang_storage_class_specifiers";
  for (const std::string& name : llvm::concat<const std::string>(language.extensions, language.features)) {
    extensions += ",+" + name;
  }
  arguments.push_back(extensions);

  if (!llvm::is_contained(options.warnings, "-Werror")) {
    for (const char* fault : {"implicit-int", "int-conversion", "incompatible-pointer-types", "return-mismatch"}) {
      arguments.push_back(concat("-Wno-error=", fault));
    }
  }
  llvm::append_range(arguments, options.warnings);
  if (options.exact_division) arguments.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  if (options.single_precision_constants) arguments.emplace_back("-cl-single-precision-constant");
  if (options.code.debug || options.describe) {
    llvm::append_values(arguments, "-debug-info-kind=limited", "-dwarf-version=5", "-gembed-source");
  } else if (options.line_tables) {
    llvm::append_values(arguments, "-debug-info-kind=line-tables-only", "-dwarf-version=5");
  }
  if (!source.headers.empty()) llvm::append_values(arguments, "-I", header_folder);
  for (const std::string& folder : options.include_folders) llvm::append_values(arguments, "-I", folder);
  llvm::append_values(arguments, "-I", ".");
  return arguments;
}

std::unique_ptr<llvm::Module> run_clang(const Job& job, bool declare_rare_builtins, llvm::LLVMContext& context,
                                        std::string& log, OutsideInputs& inputs) {
  const auto& [source, options, language, kind] = job;
  const std::vector<std::string> arguments = clang_arguments(source, options, language);
  const auto pointers = llvm::map_to_vector(arguments, [](const std::string& argument) { return argument.c_str(); });
  llvm::raw_string_ostream stream(log);
  DiagnosticOptions argument_options;
  DiagnosticsEngine argument_diagnostics(DiagnosticIDs::create(), argument_options,
                                         new LogPrinter(stream, argument_options));
  CompilerInstance clang;
  if (!CompilerInvocation::CreateFromArgs(clang.getInvocation(), pointers, argument_diagnostics)) return nullptr;

  clang.setVirtualFileSystem(source_files(source.headers, inputs.files));
  clang.createDiagnostics(new LogPrinter(stream, clang.getDiagnosticOpts()));
  if (!clang.createTarget()) return nullptr;
  clang.createFileManager();
  clang.createSourceManager();
  const std::string text = without_encoding_marks(source.text);
  SourceManager& sources = clang.getSourceManager();
  sources.setMainFileID(sources.createFileID(llvm::MemoryBufferRef(text, "<source>")));

  clang.createPreprocessor(TU_Complete);
  Preprocessor& preprocessor = clang.getPreprocessor();
  preprocessor.setPredefines(preprocessor.getPredefines() + prelude(language, options, declare_rare_builtins));
  // These replace Clang's own handlers, which crash on purpose, print to standard error, and start other compilations.
  for (const char* name : {"__debug", "module"}) preprocessor.AddPragmaHandler("clang", new EmptyPragmaHandler(name));
  LangOptions without_c_library = clang.getLangOpts();
  without_c_library.NoBuiltin = true;
  preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(), without_c_library);
  clang.createASTContext();

  std::unique_ptr<CodeGenerator> owned_generator = CreateLLVMCodeGen(clang, "<source>", context);
  CodeGenerator& generator = *owned_generator;
  clang.setASTConsumer(declaration_filter(std::move(owned_generator), kind == ModuleKind::executable));
  clang.createSema(TU_Complete, nullptr);
  preprocessor.setPreprocessToken(true);
  FpgaHintReader hints(preprocessor);
  preprocessor.setTokenWatcher(token_watcher(clang.getSema(), hints));
  clang.getDiagnosticClient().BeginSourceFile(clang.getLangOpts(), &preprocessor);
  ParseAST(clang.getSema());
  clang.getDiagnosticClient().EndSourceFile();
  inputs.clock = preprocessor.SawDateOrTime();
  std::unique_ptr<llvm::Module> module =
      clang.getDiagnostics().hasErrorOccurred() ? nullptr : generator.ReleaseModule();
  if (module != nullptr && options.describe) hints.store_in(*module);
  clang.setSema(nullptr);
  clang.setASTConsumer(nullptr);  // The generator's destructor reads the syntax tree.
  return module;
}

}  // namespace

std::unique_ptr<llvm::Module> translate_source(const Source& source, const BuildOptions& options,
                                               const Language& language, ModuleKind kind, llvm::LLVMContext& context,
                                               BuildLog& log, OutsideInputs& inputs) {
  if (source.text.size() > limits::file_bytes) {
    log.error("the source has ", source.text.size(), " bytes, and the limit is ", limits::file_bytes);
    return nullptr;
  }
  const Job job{source, options, language, kind};
  std::string text;
  const bool rare = mentions_rare_builtins(source.text);
  std::unique_ptr<llvm::Module> module = run_clang(job, rare, context, text, inputs);
  if (module == nullptr && !rare && mentions_rare_builtins(text)) {  // A header or a macro named one.
    text.clear();
    module = run_clang(job, true, context, text, inputs);
  }
  log.text += llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
  if (module == nullptr) {
    log.failed = true;
    return nullptr;
  }

  if (!writes_spirv) lower_sampler_literals(*module);
  for (llvm::Function& function : *module) {
    // C99 lets a call use an inline definition. Programs expect that, and supply no external one.
    if (function.hasAvailableExternallyLinkage()) function.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  return module;
}

}  // namespace weft::compiler
