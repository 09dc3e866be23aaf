#pragma once

#include <sstream>
#include <string>
#include <string_view>

namespace weft {

/// The parts written one after another, as a stream would write them.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return std::move(text).str();
}

/// Converts ASCII letters only, whatever the application's locale.
inline std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace weft
