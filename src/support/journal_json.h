#pragma once

#include <nlohmann/json.hpp>

#include "support/journal.h"

namespace weft {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, file, line, column, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, message, kernel, place, work_item, object, offset, size, other_place,
                                   count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, kind, name, device, detail, start, end, bytes, process, thread)

/// Pure ASCII, so that no control character reaches a terminal. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const nlohmann::json& value, int indent = -1) {
  return value.dump(indent, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace weft
