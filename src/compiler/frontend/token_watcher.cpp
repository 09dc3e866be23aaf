#include "compiler/frontend/token_watcher.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>

#include "compiler/frontend/fpga_hints.h"
#include "compiler/frontend/limit_guard.h"

namespace weft::compiler {
namespace {

using namespace clang;

/// Puts the overloads of a built-in function into the program's scope, when a function's body first calls it.
///
/// Left alone, Clang declares them all anew for each call, and not at all once the program has a kernel or an overload
/// of that name. A plain function of the program still hides them.
class BuiltinDeclarer {
 public:
  explicit BuiltinDeclarer(Sema& sema) : sema_(&sema) {}

  void see(const Token& token) {
    IdentifierInfo* name = std::exchange(previous_, token.is(tok::identifier) ? token.getIdentifierInfo() : nullptr);
    if (name == nullptr || token.isNot(tok::l_paren) || name->getBuiltinID() != 0 || sema_->getLangOpts().CPlusPlus ||
        !sema_->CurContext->isFunctionOrMethod() || done_.contains(name)) {
      return;
    }
    llvm::SmallVector<const FunctionDecl*> own;
    for (const NamedDecl* visible : sema_->IdResolver.decls(name)) {
      const auto* function = dyn_cast<FunctionDecl>(visible);
      if (function == nullptr || function->isLocalExternDecl() ||
          !(function->hasAttr<DeviceKernelAttr>() || function->hasAttr<OverloadableAttr>()))
        return;
      own.push_back(function);
    }
    done_.insert(name);
    declare(*name, token.getLocation(), own);
  }

 private:
  void declare(IdentifierInfo& name, SourceLocation place, llvm::ArrayRef<const FunctionDecl*> own) {
    LookupResult builtins(*sema_, &name, place, Sema::LookupOrdinaryName);
    sema_->LookupBuiltin(builtins);
    for (NamedDecl* builtin : builtins) {
      const auto* overload = dyn_cast<FunctionDecl>(builtin);
      if (overload == nullptr ||
          llvm::any_of(own, [&](const FunctionDecl* function) { return same_parameters(*function, *overload); })) {
        continue;
      }
      sema_->TUScope->AddDecl(builtin);
      sema_->IdResolver.AddDecl(builtin);
    }
  }

  static bool same_parameters(const FunctionDecl& a, const FunctionDecl& b) {
    return llvm::equal(a.parameters(), b.parameters(), [](const ParmVarDecl* x, const ParmVarDecl* y) {
      return ASTContext::hasSameUnqualifiedType(x->getType(), y->getType());
    });
  }

  Sema* sema_;
  IdentifierInfo* previous_ = nullptr;
  llvm::DenseSet<const IdentifierInfo*> done_;
};

}  // namespace

llvm::unique_function<void(const Token&)> token_watcher(Sema& sema, FpgaHintReader& hints) {
  Preprocessor& preprocessor = sema.getPreprocessor();
  auto owned = std::make_unique<LimitGuard>(preprocessor);
  LimitGuard& guard = *owned;
  preprocessor.addPPCallbacks(std::move(owned));
  return [&hints, &preprocessor, &guard, builtins = BuiltinDeclarer(sema), parsed = 0U](const Token& token) mutable {
    const bool for_parser = std::exchange(parsed, preprocessor.getTokenCount()) != preprocessor.getTokenCount();
    guard.see(token, for_parser);
    if (for_parser) hints.see(const_cast<Token&>(token));
    if (for_parser) builtins.see(token);
  };
}

}  // namespace weft::compiler
