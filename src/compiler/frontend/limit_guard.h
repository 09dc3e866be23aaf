#pragma once

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

#include <format>

#include "compiler/frontend/limits.h"

namespace weft::compiler {

/// Ends the input where the program passes a limit. Clang would otherwise overflow the stack on nested constructs, and
/// take exponential time and memory on nested macros and headers.
class LimitGuard final : public clang::PPCallbacks {
 public:
  explicit LimitGuard(clang::Preprocessor& preprocessor)
      : preprocessor_(&preprocessor), stack_top_(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))) {}

  /// The parser gets no tokens of directives, or of macros' arguments.
  void see(const clang::Token& token, bool for_parser) {
    if (!ended_) check(token, for_parser);
    if (ended_ && !token.isAnnotation() && token.isNot(clang::tok::eod)) {
      const_cast<clang::Token&>(token).setKind(clang::tok::eof);
    }
  }

  /// A macro's name is a token too, and the only one there is of a macro that comes to nothing.
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange,
                    const clang::MacroArgs* arguments) override {
    if (!ended_) check(name, false);
    if (!ended_) check_expansion(name, *definition.getMacroInfo(), const_cast<clang::MacroArgs*>(arguments));
    if (!ended_) return;
    name.getIdentifierInfo()->setHasMacroDefinition(false);
    if (arguments != nullptr) clear_arguments(*arguments);
  }

  void FileChanged(clang::SourceLocation location, FileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                   clang::FileID) override {
    const clang::SourceManager& sources = preprocessor_->getSourceManager();
    const clang::FileID file = sources.getFileID(location);
    // A line marker also counts as entering a file, but not at its start.
    if (ended_ || reason != EnterFile || location != sources.getLocForStartOfFile(file)) return;
    if (++inclusion_count_ > limits::inclusions) {
      end(sources.getIncludeLoc(file), std::format("it includes files more than {} times", limits::inclusions));
    }
    add_bytes(sources.getIncludeLoc(file), sources.getFileIDSize(file));
  }

 private:
  /// Clang stringifies a literal by inserting each escape, which takes quadratic time. This many bytes that it moves
  /// count as one that it reads.
  static constexpr uint64_t moved_bytes_per_read_byte = 64;

  static llvm::ArrayRef<clang::Token> get_tokens(const clang::Token* argument) {
    return {argument, clang::MacroArgs::getArgLength(argument)};
  }

  /// Makes every argument empty, since the callback cannot stop the expansion.
  static void clear_arguments(const clang::MacroArgs& arguments) {
    for (unsigned index = arguments.getNumMacroArguments(); index-- > 0;) {
      for (const clang::Token& token : get_tokens(arguments.getUnexpArgument(index))) {
        const_cast<clang::Token&>(token).setKind(clang::tok::eof);
      }
    }
  }

  void check(const clang::Token& token, bool for_parser) {
    const clang::SourceLocation location = token.getLocation();
    if (stack_top_ - reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > limits::parser_stack_bytes) {
      end(location, "it is nested too deeply");
    }
    if (++tokens_ > limits::tokens) end(location, std::format("it expands to more than {} tokens", limits::tokens));
    unparsed_ = for_parser ? 0 : unparsed_ + 1;
    if (unparsed_ > limits::macro_tokens) {
      end(location, std::format("a macro reads more than {} tokens", limits::macro_tokens));
    }
    if (location.isMacroID() && !token.isAnnotation()) check_expanded_token(location, token.getLength());
    if (for_parser) check_statement(token);
  }

  /// Also finds the long results of # and ## on __VA_OPT__, which `check_expansion` does not predict.
  void check_expanded_token(clang::SourceLocation location, uint64_t length) {
    const clang::SourceManager& sources = preprocessor_->getSourceManager();
    if (length > limits::made_token_bytes && sources.isWrittenInScratchSpace(sources.getSpellingLoc(location))) {
      return check_made_token(location, length);
    }
    add_bytes(location, length);
  }

  void check_statement(const clang::Token& token) {
    namespace tok = clang::tok;
    // The elements of an initialiser are siblings, however many; elsewhere a comma is an operator.
    if (token.is(tok::l_brace) && (after_equals_ || initialiser_depth_ > 0)) ++initialiser_depth_;
    if (token.is(tok::r_brace) && initialiser_depth_ > 0) --initialiser_depth_;
    if (initialiser_depth_ > 0) parentheses_ += int{token.is(tok::l_paren)} - int{token.is(tok::r_paren)};
    after_equals_ = token.is(tok::equal);
    if (token.is(tok::semi) || (token.is(tok::comma) && initialiser_depth_ > 0 && parentheses_ == 0)) statement_ = 0;
    if (++statement_ > limits::statement_tokens) {
      end(token.getLocation(), std::format("a statement has more than {} tokens", limits::statement_tokens));
    }
  }

  /// Measures a substitution before Clang makes it, which it does in one step that no token watcher sees.
  void check_expansion(const clang::Token& name, const clang::MacroInfo& macro, clang::MacroArgs* arguments) {
    namespace tok = clang::tok;
    const clang::SourceLocation location = name.getLocation();
    const llvm::ArrayRef<clang::Token> body = macro.tokens();
    expansion_token_count_ = location.isFileID() ? 0 : expansion_token_count_ + body.size();
    uint64_t substituted_count = 0;
    uint64_t made_length = 0;  // Of the token that # or a chain of ## is making.
    for (size_t index = 0; index < body.size() && !ended_; ++index) {
      if (body[index].isOneOf(tok::hash, tok::hashhash)) continue;
      const bool is_stringified = index > 0 && body[index - 1].is(tok::hash);
      const bool is_appended = index > 0 && body[index - 1].is(tok::hashhash);
      const bool is_operand =
          is_stringified || is_appended || (index + 1 < body.size() && body[index + 1].is(tok::hashhash));
      llvm::ArrayRef<clang::Token> tokens = body[index];
      const clang::IdentifierInfo* identifier = arguments != nullptr ? body[index].getIdentifierInfo() : nullptr;
      if (const int parameter = identifier != nullptr ? macro.getParameterNum(identifier) : -1; parameter >= 0) {
        const clang::Token* argument = arguments->getUnexpArgument(parameter);
        // Clang keeps the expanded argument, and does not expand it again.
        const bool is_expanded = !is_operand && arguments->ArgNeedsPreexpansion(argument, *preprocessor_);
        tokens = get_tokens(is_expanded ? arguments->getPreExpArgument(parameter, *preprocessor_).data() : argument);
        substituted_count += tokens.size();
      }
      if (is_stringified) {
        made_length = measure_stringification(location, tokens);
      } else if (is_operand) {
        if (!is_appended) made_length = 0;
        if (!tokens.empty()) made_length += std::max(tokens.front().getLength(), tokens.back().getLength());
        if (is_appended) check_made_token(location, made_length);
      }
      if (expansion_token_count_ + substituted_count > limits::macro_tokens) {
        end(location, std::format("a macro reads more than {} tokens", limits::macro_tokens));
      }
    }
    expansion_token_count_ += substituted_count;
  }

  /// Returns the length of the string, without its quotes and escapes.
  uint64_t measure_stringification(clang::SourceLocation location, llvm::ArrayRef<clang::Token> tokens) {
    uint64_t total_length = 0;
    for (const clang::Token& token : tokens) {
      const uint64_t length = token.isAnnotation() ? 0 : token.getLength();
      total_length += length;
      if (token.isLiteral()) add_bytes(location, length * length / moved_bytes_per_read_byte);
    }
    check_made_token(location, total_length);
    return total_length;
  }

  void check_made_token(clang::SourceLocation location, uint64_t length) {
    if (length > limits::made_token_bytes) {
      end(location, std::format("# or ## makes a token of more than {} bytes", limits::made_token_bytes));
    }
    add_bytes(location, length);
  }

  void add_bytes(clang::SourceLocation location, uint64_t count) {
    byte_count_ += count;
    if (byte_count_ > limits::preprocessed_bytes) {
      end(location, std::format("the preprocessor reads and makes more than {} bytes", limits::preprocessed_bytes));
    }
  }

  void end(clang::SourceLocation location, const std::string& cause) {
    if (std::exchange(ended_, true)) return;
    clang::DiagnosticsEngine& diagnostics = preprocessor_->getDiagnostics();
    const unsigned id = diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "the program exceeds a limit: %0");
    diagnostics.Report(location, id) << cause;
  }

  clang::Preprocessor* preprocessor_;
  uintptr_t stack_top_;
  uint64_t tokens_ = 0, unparsed_ = 0, statement_ = 0;
  uint64_t expansion_token_count_ = 0;  // Made since the last macro name that stands in a file.
  uint64_t byte_count_ = 0, inclusion_count_ = 0;
  int initialiser_depth_ = 0, parentheses_ = 0;
  bool after_equals_ = false, ended_ = false;
};

}  // namespace weft::compiler
