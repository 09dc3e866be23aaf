// Where Weft steps in between Clang's parser and code generator.
#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CodeGenerator;
}  // namespace clang

namespace weft::compiler {

/// Passes a program's declarations on to the generator once all have been checked. Where `whole_program`, it leaves
/// out the C functions that no kernel reaches: in programs built on large headers, that is nearly all of them.
std::unique_ptr<clang::ASTConsumer> declaration_filter(std::unique_ptr<clang::CodeGenerator> generator,
                                                       bool whole_program);

}  // namespace weft::compiler
