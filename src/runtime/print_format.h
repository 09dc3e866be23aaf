#pragma once

#include <string>
#include <string_view>

namespace weft {

/// The text of printf's records, which are laid out as abi/printf.h says. The application's locale has no effect.
/// A conversion that is invalid, or has no argument, is printed as it stands.
std::string format_records(std::string_view records);

}  // namespace weft
