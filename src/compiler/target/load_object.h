#pragma once

#include <memory>
#include <string_view>

namespace weft::compiler {

/// Links the object into executable memory, which lasts as long as the result does, and gives the symbol's address.
/// `name` is for perf.
std::shared_ptr<const void> load_object(std::string_view object, const char* symbol, std::string_view name);

}  // namespace weft::compiler
