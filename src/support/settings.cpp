#include "support/settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <format>
#include <ranges>
#include <utility>
#include <vector>

#include "support/text.h"

namespace weft {
namespace {

struct ParsedValue {
  std::string text;
  std::optional<uint64_t> number;
  std::string expected;  // Describes the accepted values. Empty if the value is valid.
};

/// Converts to lower case, and removes leading and trailing white space.
std::string normalise_keyword(std::string_view text) {
  constexpr std::string_view white_space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return to_lower_case(text.substr(0, text.find_last_not_of(white_space) + 1));
}

ParsedValue parse_text(std::string_view text) { return {.text = std::string(text)}; }

ParsedValue parse_cache_directory(std::string_view text) {
  return parse_text(normalise_keyword(text) == "off" ? "off" : text);
}

ParsedValue parse_keyword(std::string_view text, std::initializer_list<std::string_view> keywords) {
  std::string keyword = normalise_keyword(text);
  if (std::ranges::contains(keywords, keyword)) return {.text = std::move(keyword)};
  return {.expected = std::format("{}{:n:}", keywords.size() > 1 ? "one of " : "", keywords)};
}

ParsedValue parse_team_mode(std::string_view text) { return parse_keyword(text, {"even"}); }
ParsedValue parse_cpu_level(std::string_view text) { return parse_keyword(text, {"sse2", "sse4", "avx2", "avx512"}); }

ParsedValue parse_flag(std::string_view text) {
  if (parse_keyword(text, {"1", "on", "true", "yes"}).expected.empty()) return {.text = "1"};
  if (parse_keyword(text, {"0", "off", "false", "no"}).expected.empty()) return {};
  return {.expected = "1, on, true or yes; or 0, off, false or no"};
}

/// An invalid value enables the log, so that the log can report it.
ParsedValue parse_log_flag(std::string_view text) {
  ParsedValue value = parse_flag(text);
  if (!value.expected.empty()) value.text = "1";
  return value;
}

ParsedValue parse_name_list(std::string_view text) {
  ParsedValue value;
  for (const auto item : std::views::split(text, ',')) {
    const std::string name = normalise_keyword(std::string_view(item));
    if (!name.empty()) value.text += (value.text.empty() ? "" : ",") + name;
  }
  if (value.text.empty()) value.expected = "device names or types, separated by commas";
  return value;
}

ParsedValue parse_count(std::string_view text, uint64_t min_count, uint64_t max_count) {
  const std::string digits = normalise_keyword(text);
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  ParsedValue value;
  if (error == std::errc() && *end == '\0' && count >= min_count) value.number = std::min(count, max_count);
  if (value.number != count) value.expected = std::format("an integer from {} to {}", min_count, max_count);
  return value;
}

ParsedValue parse_thread_count(std::string_view text) { return parse_count(text, 1, max_thread_count); }
ParsedValue parse_device_count(std::string_view text) { return parse_count(text, 0, 64); }

/// Every unit is a power of 1024. A number without a unit is in MiB.
std::optional<uint64_t> get_unit_bytes(std::string_view unit) {
  if (unit.empty()) return uint64_t{1} << 20;
  if (unit == "b") return 1;
  const size_t index = std::string_view("kmgt").find(unit[0]);
  unit.remove_prefix(1);
  if (index == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "i" || unit == "ib")) return {};
  return uint64_t{1024} << (10 * index);
}

template <uint64_t min_mebibytes>
ParsedValue parse_size(std::string_view text) {
  const std::string size = normalise_keyword(text);
  double count = 0;
  const auto [end, error] = std::from_chars(size.data(), size.data() + size.size(), count, std::chars_format::fixed);
  const std::optional<uint64_t> unit_bytes = get_unit_bytes(normalise_keyword(end));
  const double bytes = count * static_cast<double>(unit_bytes.value_or(0));
  if (error != std::errc() || !unit_bytes || !(bytes >= 0 && bytes < 0x1p63)) {
    return {.expected = "a size in MiB, or with a unit such as 512M or 1.5GiB"};
  }
  constexpr uint64_t min_bytes = min_mebibytes << 20;
  if (bytes < min_bytes) return {.number = min_bytes, .expected = std::format("at least {} MiB", min_mebibytes)};
  return {.number = static_cast<uint64_t>(bytes)};
}

#define WEFT_SETTING_INFO(name, variable, parser, meaning) SettingInfo{variable, meaning},
constexpr std::array table{WEFT_SETTINGS(WEFT_SETTING_INFO)};

#define WEFT_SETTING_PARSER(name, variable, parser, meaning) parser,
constexpr std::array<ParsedValue (*)(std::string_view), table.size()> parsers{WEFT_SETTINGS(WEFT_SETTING_PARSER)};

struct ParsedSettings {
  std::array<ParsedValue, table.size()> values;
  std::vector<SettingError> errors;
};

ParsedSettings read_environment() {
  ParsedSettings settings;
  for (size_t i = 0; i < table.size(); ++i) {
    const char* variable = table[i].variable;
    const char* text = secure_getenv(variable);
    if (text == nullptr || *text == '\0') continue;
    const ParsedValue& value = settings.values[i] = parsers[i](text);
    if (value.expected.empty()) continue;
    settings.errors.push_back(
        {variable, std::format("{}='{}' is invalid: expected {}", variable, text, value.expected)});
  }
  return settings;
}

const ParsedSettings& get_parsed_settings() {
  // Never freed: other threads may read settings while the process exits.
  static const auto* const settings = new ParsedSettings(read_environment());
  return *settings;
}

}  // namespace

std::span<const SettingInfo> all_settings() { return table; }

std::string_view setting(Setting which) { return get_parsed_settings().values[std::to_underlying(which)].text; }

std::optional<uint64_t> get_numeric_setting(Setting which) {
  return get_parsed_settings().values[std::to_underlying(which)].number;
}

std::span<const SettingError> get_setting_errors() { return get_parsed_settings().errors; }

}  // namespace weft
