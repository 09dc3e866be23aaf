#include "generated/marked_text.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <vector>

#include "support/text.h"

namespace weft::generated {
namespace {

// A piece is: opening, kind, divider, simplest, start, text, closing.
constexpr char opening = '\1', divider = '\2', start = '\3', closing = '\4';

struct Piece {
  size_t begin, end;
  std::string kind, simplest;
};

Piece piece_at(const std::string& text, size_t begin) {
  const size_t middle = text.find(divider, begin), body = text.find(start, begin);
  size_t end = body;
  for (int depth = 1; depth > 0; ++end) depth += text[end] == opening ? 1 : text[end] == closing ? -1 : 0;
  return {begin, end, text.substr(begin + 1, middle - begin - 1), text.substr(middle + 1, body - middle - 1)};
}

std::vector<std::string> replacements(const std::string& text, const Piece& outer) {
  std::vector<std::string> found{outer.simplest};
  for (size_t at = text.find(opening, outer.begin + 1); at < outer.end && !outer.kind.empty();) {
    const Piece inner = piece_at(text, at);
    if (inner.kind == outer.kind) found.push_back(text.substr(at, inner.end - at));
    at = text.find(opening, inner.kind == outer.kind ? inner.end : at + 1);
  }
  return found;
}

}  // namespace

std::string piece(const std::string& kind, const std::string& simplest, const std::string& text) {
  return concat(opening, kind, divider, simplest, start, text, closing);
}

std::string unmarked(const std::string& text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == opening) {
      i = text.find(start, i);
    } else if (text[i] != closing) {
      result += text[i];
    }
  }
  return result;
}

std::string source_of(const std::string& text) {
  std::istringstream lines(unmarked(text));
  std::string result;
  long depth = 0;
  for (std::string line; std::getline(lines, line);) {
    result += std::string(2 * (depth - (line.starts_with('}') ? 1 : 0)), ' ') + line + '\n';
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
  }
  return result;
}

std::string reduce(std::string text, const std::function<bool(const std::string&)>& still_fails) {
  std::set<std::string> tried{source_of(text)};
  const auto simplify = [&](size_t at) {
    const Piece outer = piece_at(text, at);
    for (const std::string& replacement : replacements(text, outer)) {
      std::string candidate = text.substr(0, at) + replacement + text.substr(outer.end);
      const std::string source = source_of(candidate);
      if (!tried.insert(source).second || !still_fails(source)) continue;
      text = std::move(candidate);
      return true;
    }
    return false;
  };
  // Whole lines go first, which spares trying the expressions in them.
  for (const bool lines_only : {true, true, false, true, false}) {
    for (size_t at = text.find(opening); at != std::string::npos;) {
      const bool skip = lines_only && !piece_at(text, at).simplest.empty();
      at = text.find(opening, !skip && simplify(at) ? at : at + 1);
    }
  }
  return text;
}

}  // namespace weft::generated
