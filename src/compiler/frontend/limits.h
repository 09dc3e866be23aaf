// What a program may not exceed. docs/limits.md states these.
#pragma once

#include <cstdint>

namespace weft::compiler::limits {

inline constexpr uint64_t file_bytes = uint64_t{128} << 20;  // The source, a header or a SPIR-V module.
inline constexpr uint64_t tokens = 50'000'000;               // All that the preprocessor reads and makes.
inline constexpr uint64_t macro_tokens = 4'000'000;          // Made by one use of a macro, or read in a row unparsed.
inline constexpr uint64_t statement_tokens = 200'000;        // Bounds the depth of an expression's tree.
inline constexpr uint64_t made_token_bytes = uint64_t{64} << 10;     // Of the result of # or ##.
inline constexpr uint64_t preprocessed_bytes = uint64_t{256} << 20;  // Of each inclusion, and all that macros make.
inline constexpr uint64_t inclusions = 30'000;
inline constexpr uint64_t bracket_depth = 2048;
inline constexpr uint64_t parser_stack_bytes = uint64_t{16} << 20;  // Bounds nesting without brackets.
inline constexpr uint64_t array_dimensions = 64;                    // In SPIR-V.
inline constexpr uint64_t array_bytes = uint64_t{1} << 40;          // In SPIR-V.
inline constexpr uint64_t argument_block_bytes = uint64_t{1} << 20;
inline constexpr uint64_t variable_bytes = uint64_t{1}
                                           << 30;  // Program-scope variables, a constant, or a work-item's variables.
inline constexpr uint64_t inlined_instructions = 50'000'000;  // In one kernel.

}  // namespace weft::compiler::limits
