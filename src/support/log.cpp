#include "support/log.h"

#include <cstdio>
#include <ranges>

#include "support/escape.h"

namespace weft {

void print_message(std::string_view message) {
  std::string text;
  for (const auto line : std::views::split(message, '\n')) {
    text += (text.empty() ? "weft: " : "      ") + escape_text(std::string_view(line)) + '\n';
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace weft
