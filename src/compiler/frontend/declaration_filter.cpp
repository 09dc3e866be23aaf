#include "compiler/frontend/declaration_filter.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/MultiplexConsumer.h>

namespace weft::compiler {
namespace {

using namespace clang;

bool is_kernel(const Decl& declaration) { return declaration.hasAttr<DeviceKernelAttr>(); }

/// The C functions that the given declarations call, however indirectly.
class CalledFunctions {
 public:
  bool contains(const FunctionDecl& function) const { return found_.contains(function.getCanonicalDecl()); }

  void add(const Decl& declaration) {
    note(declaration);
    while (!pending_.empty()) {
      const Stmt* statement = pending_.pop_back_val();
      if (statement == nullptr) continue;
      llvm::append_range(pending_, statement->children());
      if (const auto* block = dyn_cast<BlockExpr>(statement)) pending_.push_back(block->getBody());
      const auto* name = dyn_cast<DeclRefExpr>(statement);
      if (name != nullptr && isa<FunctionDecl>(name->getDecl())) note(*name->getDecl());
    }
  }

 private:
  void note(const Decl& declaration) {
    if (const auto* variable = dyn_cast<VarDecl>(&declaration)) pending_.push_back(variable->getInit());
    if (isa<FunctionDecl>(declaration) && found_.insert(declaration.getCanonicalDecl()).second) {
      pending_.push_back(declaration.getBody());
    }
  }

  llvm::DenseSet<const Decl*> found_;
  llvm::SmallVector<const Stmt*> pending_;
};

/// Puts parentheses around each swizzle that is part of a vector literal. Clang 22's code generator takes a bare one
/// to have become an instruction, and crashes where it was a constant.
void shield_swizzles(Decl& declaration) {
  llvm::SmallVector<Stmt*> pending{declaration.getBody()};
  while (!pending.empty()) {
    Stmt* statement = pending.pop_back_val();
    if (statement == nullptr) continue;
    if (auto* block = dyn_cast<BlockExpr>(statement)) pending.push_back(block->getBody());
    for (Stmt*& child : statement->children()) {
      pending.push_back(child);
      if (auto* swizzle = dyn_cast_or_null<ExtVectorElementExpr>(child);
          swizzle != nullptr && isa<InitListExpr>(statement)) {
        child = new (declaration.getASTContext()) ParenExpr(swizzle->getBeginLoc(), swizzle->getEndLoc(), swizzle);
      }
    }
  }
}

class DeclarationFilter final : public MultiplexConsumer {
 public:
  DeclarationFilter(std::unique_ptr<CodeGenerator> generator, bool whole_program)
      : MultiplexConsumer(std::move(generator)), whole_program_(whole_program) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* declaration : group) {
      if (declaration->getLangOpts().CPlusPlus) {
        for (Decl* each : group) shield_swizzles(*each);
        return MultiplexConsumer::HandleTopLevelDecl(group);
      }
      whole_program_ = whole_program_ && !declaration->hasDefiningAttr();  // An alias names its target in a string.
      auto* function = dyn_cast<FunctionDecl>(declaration);
      if (function != nullptr && function->doesThisDeclarationHaveABody()) {
        definitions_.push_back(function);
      } else {
        others_.push_back(declaration);
        MultiplexConsumer::HandleTopLevelDecl(DeclGroupRef(declaration));
      }
    }
    return true;
  }

  void HandleTranslationUnit(ASTContext& context) override {
    CalledFunctions called;
    for (const Decl* declaration : llvm::concat<Decl* const>(others_, definitions_)) {
      if (isa<VarDecl>(declaration) || is_kernel(*declaration) || declaration->hasAttr<ConstructorAttr>())
        called.add(*declaration);
    }
    for (Decl* declaration : definitions_) {
      auto* function = cast<FunctionDecl>(declaration);
      if (whole_program_ && !called.contains(*function)) continue;
      // Clang writes no body for these two kinds of `inline` function. In GNU's dialect they are ordinary definitions.
      if (function->isInlineSpecified() && (is_kernel(*function) || function->hasAttr<NoInlineAttr>()) &&
          function->getStorageClass() == SC_None) {
        function->addAttr(GNUInlineAttr::CreateImplicit(context));
        if (!is_kernel(*function)) function->addAttr(WeakAttr::CreateImplicit(context));
      }
      shield_swizzles(*function);
      MultiplexConsumer::HandleTopLevelDecl(DeclGroupRef(function));
    }
    MultiplexConsumer::HandleTranslationUnit(context);
  }

 private:
  bool whole_program_;
  std::vector<Decl*> definitions_, others_;
};

}  // namespace

std::unique_ptr<ASTConsumer> declaration_filter(std::unique_ptr<CodeGenerator> generator, bool whole_program) {
  return std::make_unique<DeclarationFilter>(std::move(generator), whole_program);
}

}  // namespace weft::compiler
