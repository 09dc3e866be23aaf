#pragma once

#include <string>
#include <string_view>

namespace weft {

enum class Newlines : bool { escape, keep };

/// Makes a user's text safe for a terminal or a line-based file. Control and format characters, the C1 and
/// bidirectional ones included, become `\u{1b}`, and bytes that are not UTF-8 become `\x{ff}`. Tabs, backslashes and
/// printable characters are unchanged, so the function is idempotent.
std::string escape_text(std::string_view text, Newlines newlines = Newlines::escape);

}  // namespace weft
