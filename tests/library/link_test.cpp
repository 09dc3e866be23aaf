#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

#include <set>

#include "compiler/frontend/opaque_types.h"
#include "compiler/library.h"

namespace weft::compiler {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A module that declares each built-in of Clang's header.
std::unique_ptr<llvm::Module> every_declaration(llvm::LLVMContext& context) {
  llvm::SMDiagnostic error;
  auto module = llvm::parseIRFile(WEFT_DECLARED, error, context);
  if (!module) throw std::runtime_error(error.getMessage().str());
  for (llvm::Function& function : *module) function.deleteBody();
  return lower_opaque_types(std::move(module));
}

/// The functions that have no body, and that no target gives one. Only one overload of each is named.
std::set<std::string> undefined(const llvm::Module& module) {
  std::set<std::string> names;
  std::set<std::string> signatures;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() || function.isIntrinsic() || function.getName().starts_with("__weft_")) continue;
    const std::string signature = llvm::demangle(function.getName());
    if (names.insert(signature.substr(0, signature.find('('))).second) signatures.insert(signature);
  }
  return signatures;
}

std::string linked(const std::string& assembly, bool relaxed_math = false) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString(assembly, error, context);
  if (!module) throw std::runtime_error(error.getMessage().str());
  link_builtins(*module, relaxed_math);
  std::string text;
  llvm::raw_string_ostream stream(text);
  EXPECT_FALSE(llvm::verifyModule(*module, &llvm::errs()));
  stream << *module;
  return text;
}

TEST(Library, EveryBuiltinThatClangDeclaresLinks) {
  for (const bool relaxed_math : {false, true}) {
    llvm::LLVMContext context;
    const auto module = every_declaration(context);
    ASSERT_GT(module->size(), 10000U);
    link_builtins(*module, relaxed_math);
    EXPECT_THAT(llvm::join(undefined(*module), "\n"), IsEmpty());
    EXPECT_FALSE(llvm::verifyModule(*module, &llvm::errs()));
  }
}

TEST(Library, KnowsOverloadsThatItDerives) {
  EXPECT_TRUE(is_builtin("_Z4sqrtf"));
  EXPECT_TRUE(is_builtin("_Z5frexpDv4_dPU3AS3Dv4_i"));
  EXPECT_TRUE(is_builtin("_Z6vload4mPU3AS2Kf"));
}

TEST(Library, DoesNotKnowOtherFunctions) {
  for (const char* name : {"sqrt", "helper", "_Z4sqrti", "_Z6helperDv4_f", "_Z", "_Z4sqrtDv4_", "*", " vector[", ""})
    EXPECT_FALSE(is_builtin(name)) << name;
}

TEST(Library, LinksOnlyWhatIsCalled) {
  const std::string text = linked("declare float @_Z4sqrtf(float)");
  EXPECT_THAT(text, HasSubstr("llvm.sqrt.f32"));
  EXPECT_THAT(text, Not(HasSubstr("floor")));
}

TEST(Library, VectorOverloadKeepsVectorInstructions) {
  EXPECT_THAT(linked("declare <8 x float> @_Z3madDv8_fS_S_(<8 x float>, <8 x float>, <8 x float>)"),
              HasSubstr("llvm.fmuladd.v8f32"));
}

TEST(Library, VectorOverloadWithARareCaseKeepsVectorInstructions) {
  EXPECT_THAT(linked("declare <4 x double> @_Z3sinDv4_d(<4 x double>)"), HasSubstr("llvm.fmuladd.v4f64"));
  EXPECT_THAT(linked("declare <4 x float> @_Z5rsqrtDv4_f(<4 x float>)"), HasSubstr("llvm.fmuladd.v4f32"));
}

TEST(Library, RelaxedMathsPicksShorterFunctions) {
  const std::string sine = "declare <2 x float> @_Z3sinDv2_f(<2 x float>)";
  EXPECT_LT(linked(sine, true).size(), linked(sine, false).size() / 2);
}

TEST(Library, ProgramsOwnOverloadIsNotCalledByBuiltins) {
  const std::string text = linked(R"(
    define float @_Z4fmaxff(float %x, float %y) { ret float 1.0 }
    declare float @_Z5clampfff(float, float, float))");
  EXPECT_THAT(text, HasSubstr("fmax(float, float)"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("call[^\n]*_Z4fmaxff")));
}

}  // namespace
}  // namespace weft::compiler
