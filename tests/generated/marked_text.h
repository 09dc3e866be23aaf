#pragma once

// The generator writes source text in which each piece that could be simpler is marked, and the reducer needs to
// know nothing else of the language. Simplifying a piece keeps a kernel defined and race-free, or stops it compiling.

#include <functional>
#include <string>

namespace weft::generated {

/// Marks `text` as replaceable by `simplest`, or by a piece inside it of the same non-empty `kind`.
std::string piece(const std::string& kind, const std::string& simplest, const std::string& text);

/// Marks `text` as something that may go.
inline std::string removable(const std::string& text) { return piece("", "", text); }

std::string unmarked(const std::string& text);

/// Unmarked and indented.
std::string source_of(const std::string& text);

/// Simplifies pieces for as long as one can be found that leaves `still_fails` true of the source.
std::string reduce(std::string text, const std::function<bool(const std::string&)>& still_fails);

}  // namespace weft::generated
