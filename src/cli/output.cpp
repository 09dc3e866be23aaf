#include "cli/output.h"

#include <unistd.h>

#include <cstring>
#include <iomanip>
#include <iostream>

#include "support/journal_json.h"

namespace weft::cli {

std::string read_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) stop("cannot read ", path.string(), ": it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) stop("cannot read ", path.string(), ": ", std::strerror(errno));
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) stop("cannot write ", path.string(), ": ", std::strerror(errno));
}

Report::Report(CLI::App& subcommand, bool follows_command) : follows_command_(follows_command) {
  subcommand.add_flag("--json", is_json_, "Write the report as JSON, on standard output");
  if (follows_command) subcommand.add_option("-o,--output", path_, "Write the report to this file")->type_name("FILE");
}

std::ostream& Report::stream() {
  if (path_.empty()) return uses_errors() ? std::cerr : std::cout;
  if (!file_.is_open()) file_.open(path_);
  if (!(file_ << std::unitbuf)) stop("cannot write ", path_, ": ", std::strerror(errno));
  return file_;
}

void Report::print_json(const nlohmann::json& value) { stream() << json_text(value, 2) + '\n'; }

EscapedText Report::paint(Colour colour, const std::string& text) const {
  const bool is_terminal = path_.empty() && isatty(uses_errors() ? STDERR_FILENO : STDOUT_FILENO) != 0;
  if (!is_terminal || std::getenv("NO_COLOR") != nullptr) return {escape_text(text)};
  return {concat("\033[", static_cast<int>(colour), 'm', escape_text(text), "\033[0m")};
}

EscapedText Report::label(const SourcePlace& place) const {
  if (place.line == 0) return {};
  return paint(Colour::bold, concat(place.file, ':', place.line, ':', place.column, ": "));
}

void Report::quote(const SourcePlace& place) {
  if (!place.text.empty()) print_text(paint(Colour::dim, concat(std::setw(6), place.line, " | ")), place.text, '\n');
}

void Report::table(const std::vector<std::vector<std::string>>& rows, size_t words) {
  std::vector<size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], escape_text(row[i]).size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += concat(i == 0 ? "" : "  ", i < words ? std::left : std::right, std::setw(widths[i]), escape_text(row[i]));
    }
    print_text(&row == rows.data() ? paint(Colour::bold, line) : EscapedText{line}, '\n');
  }
}

std::string bytes_text(double bytes) {
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes >= 1024) bytes /= 1024, unit = larger;
  }
  return concat(std::fixed, std::setprecision(unit[1] == '\0' ? 0 : 1), bytes, ' ', unit);
}

std::string count_text(uint64_t count, const std::string& noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace weft::cli
