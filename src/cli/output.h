// How the subcommands write: reports, colour, tables, files and failures.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/escape.h"
#include "support/journal.h"
#include "support/text.h"

namespace weft::cli {

template <class... Parts>
[[noreturn]] void stop(const Parts&... parts) {
  throw std::runtime_error(concat(parts...));
}

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& bytes);

enum class Colour : uint8_t { bold = 1, dim = 2, red = 31, green = 32, yellow = 33 };

/// Text that is already escaped, and may contain newlines and colour codes.
struct EscapedText {
  std::string text;
};

/// Where a subcommand's report goes, and in which form.
class Report {
 public:
  /// Adds --json, and with `follows_command` --output too: the text then goes to standard error, out of the way of
  /// the command's own.
  Report(CLI::App& subcommand, bool follows_command = false);

  bool is_json() const { return is_json_; }
  /// Whether standard output must hold the report alone.
  bool takes_output() const { return is_json_ && path_.empty(); }

  /// Opens the --output file, if there is one. Throws if it cannot be written.
  void open_output() { stream(); }

  /// Writes the parts in one call. Each is escaped; only those that are literals or EscapedText keep their newlines.
  template <class... Parts>
  void print_text(const Parts&... parts) {
    stream() << concat(escape_part(parts)...);
  }

  void print_json(const nlohmann::json& value);

  /// In colour only for a terminal, and never under NO_COLOR.
  EscapedText paint(Colour colour, const std::string& text) const;

  /// "file:12:5: ", or nothing for an unknown place.
  EscapedText label(const SourcePlace& place) const;
  /// Shows the line, if its text is known.
  void quote(const SourcePlace& place);

  /// The first row is the heading. The first `words` columns are set to the left and the others to the right.
  void table(const std::vector<std::vector<std::string>>& rows, size_t words);

 private:
  static std::string escape_part(const EscapedText& part) { return part.text; }
  static std::string escape_part(const char* part) { return escape_text(part, Newlines::keep); }
  static std::string escape_part(const std::string& part) { return escape_text(part); }
  static std::string escape_part(std::integral auto number) { return concat(number); }

  std::ostream& stream();
  bool uses_errors() const { return follows_command_ && !is_json_; }

  bool follows_command_;
  bool is_json_ = false;
  std::string path_;
  std::ofstream file_;
};

/// "1.5 MiB"
std::string bytes_text(double bytes);

/// "1 fault", "2 faults"
std::string count_text(uint64_t count, const std::string& noun);

}  // namespace weft::cli
