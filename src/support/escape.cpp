#include "support/escape.h"

#include <format>

namespace weft {

std::string escape_text(std::string_view text, Newlines newlines) {
  // The debug format also adds quotes, and escapes four harmless characters. The loop reverts both.
  const std::string literal = std::format("{:?}", text);
  std::string escaped;
  for (size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] != '\\') {
      escaped += literal[i];
    } else if (const char code = literal[++i]; code == '\\' || code == '"') {
      escaped += code;
    } else if (code == 't') {
      escaped += '\t';
    } else if (code == 'n' && newlines == Newlines::keep) {
      escaped += '\n';
    } else {
      escaped += {'\\', code};
    }
  }
  return escaped;
}

}  // namespace weft
