#include <algorithm>
#include <stdexcept>

#include "generated/operations.h"
#include "generated/writer.h"

namespace weft::generated {
namespace {

constexpr const char* components = "0123456789abcdef";

std::string cast(Type type, const std::string& text) {
  return type.is_vector() ? concat("((", type.name(), ")(", text, "))") : concat("(", type.name(), ")", text);
}

}  // namespace

std::string Writer::expand(const std::string& pattern, Type type, const Holes& holes) {
  std::string result;
  std::map<char, std::string> recurring;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '$') {
      result += pattern[i];
      continue;
    }
    const char letter = pattern[++i];
    if (holes.contains(letter)) {
      result += holes.at(letter)();
    } else if (letter == '#') {
      size_t digits = 0;
      result += index_below(std::stoi(pattern.substr(i + 1), &digits));
      i += digits;
    } else if (std::string_view("abpn").contains(letter)) {
      // Unmarked, or the reducer would make the copies differ.
      if (!recurring.contains(letter)) recurring[letter] = unmarked(fill_hole(letter, type));
      result += recurring[letter];
    } else {
      result += fill_hole(letter, type);
    }
  }
  return result;
}

std::string Writer::fill_hole(char letter, Type type) {
  switch (letter) {
    case 'T': return type.name();
    case 'U': return type.with_kind(Type::unsigned_integer).name();
    case 'M': return std::to_string(type.bits - 1);
    case 'I': return id_type_;
    case 'L': return literal(type);
    case 'a':
    case 'b': return leaf(type);
    case 'e': return expression(type);
    case 'p': return destination(type);
    case 'i': return expression(uint_type);
    case 'u': return uniform_expression(uint_type);
    case 'c': return condition();
    case 'C': return uniform_condition();
    case 'k': return std::to_string(random_.between(1, 9));
    case 'd': return std::to_string(random_.between(-3, 3));
    case 'j': return scope_.counters.empty() || uniform_only_ ? expand("$k") : random_.pick(scope_.counters);
    case 'x': return input_index();
    case 'z':
      return expand(random_.pick({"(($T)0)", "(-($T)0)", "($T)($e * ($T)0)", "($T)($e * ($T)0)",
                                  "($c ? ($T)0 : -($T)0)", "($c ? ($T)(NAN) : ($T)($e * ($T)0))", "$e"}),
                    type);
    case 'n': return name("");
    default: throw std::logic_error(concat("a pattern has the unknown hole $", letter));
  }
}

Type Writer::some_type() {
  return random_.percent(80) ? random_.pick(blueprint_.palette) : random_.pick({int_type, uint_type});
}

std::vector<Place> Writer::places(const std::function<bool(const Place&)>& wanted) const {
  std::vector<Place> found;
  std::ranges::copy_if(scope_.places, std::back_inserter(found), wanted);
  return found;
}

std::string Writer::expression(Type type) {
  const Restore depth(expression_depth_);
  const bool compound = expression_depth_-- > 0 && random_.percent(65);
  return piece(type.name(), cast(type, "1"), compound ? operation(type) : leaf(type));
}

std::string Writer::uniform_expression(Type type) {
  const Restore restore(uniform_only_);
  uniform_only_ = true;
  return expression(type);
}

std::string Writer::operation(Type type) {
  if (random_.percent(10)) {
    const Type other = some_type();
    return convert(expression(other), other, type);
  }
  if (!helpers_.empty() && !uniform_only_ && scope_.repeats < 40 && random_.percent(8)) {
    const Helper& helper = helpers_[random_.below(helpers_.size())];
    return convert(concat(helper.name, '(', expand(helper.arguments, helper.result), ')'), helper.result, type);
  }
  if (type.is_vector() && random_.percent(15)) {
    const int first = type.width / 2;
    std::string parts = expression(type.with_width(first)) + ", ";
    parts += expression(type.with_width(type.width - first));
    return cast(type, parts);
  }
  const std::string text = expand(random_.pick(operations(type, blueprint_)), type);
  return type.bits < 32 && !type.is_vector() ? cast(type, text) : text;  // Undoes the promotion to int.
}

std::string Writer::leaf(Type type) {
  const bool same_type = random_.percent(60);
  const bool may_index = expression_depth_ >= -2;  // Indices hold expressions, which hold places with indices.
  const std::vector<Place> found = places([&](const Place& place) {
    return (!uniform_only_ || place.is_uniform()) && (!same_type || place.type == type) &&
           (may_index || !place.text.contains('$'));
  });
  if (found.empty() || random_.percent(8)) return literal(type);
  // The places declared last, in the innermost scopes, are the likeliest.
  const Place& place = found[std::max(random_.below(found.size()), random_.below(found.size()))];
  const Restore depth(expression_depth_);
  expression_depth_ = std::min(expression_depth_, 0) - 1;
  return convert(expand(place.text, place.type), place.type, type);
}

std::string Writer::literal(Type type) {
  if (type.kind == Type::real) {
    return cast(type,
                random_.pick({"0.0f", "-0.0f", "1.0f", "-1.0f", "0.5f", "0.1f", "2.0f", "3.0f", "-0.75f", "100.0f"}));
  }
  const uint64_t top = uint64_t{1} << (type.bits - 1);
  const uint64_t value = random_.percent(60) ? random_.below(12) : random_.pick({top, top - 1, ~0UL, random_.bits()});
  const uint64_t kept = value & (top | (top - 1));
  const std::string text = kept < 12 ? std::to_string(kept) : concat("0x", std::hex, kept);
  return cast(type, type.is_vector() ? cast(type.element(), text) : text);
}

std::string Writer::convert(const std::string& text, Type from, Type to) {
  if (from == to) return text;
  const bool integers = from.kind != Type::real && to.kind != Type::real;
  if (from.width != to.width) {
    if (integers && from.size() == to.size() && from.width != 3 && to.width != 3) {
      return concat("as_", to.name(), '(', text, ')');
    }
    if (!from.is_vector()) return cast(to, convert(text, from, to.element()));
    if (!to.is_vector() && random_.percent(15)) {  // A dynamic index, which may be out of range.
      return convert(concat('(', text, expand(random_.pick({")[$i]", ")[$i % 20]", ")[(int)($i % 8) - 2]"}))),
                     from.element(), to);
    }
    std::string swizzled = concat('(', text, ").s");
    for (int i = 0; i < to.width; ++i) swizzled += components[random_.below(from.width)];
    return convert(swizzled, from.with_width(to.width), to);
  }
  const bool truncates = from.kind == Type::real && to.kind != Type::real;
  if (to.is_vector() || (!blueprint_.plain_c && random_.percent(10))) {
    const bool saturate = truncates ? random_.percent(75) : integers && random_.percent(30);
    return concat("convert_", to.name(), saturate ? "_sat(" : "(", text, ')');
  }
  if (!truncates) return cast(to, text);
  return cast(to, concat(random_.percent(50) ? "whole_" : "bits_", from.name(), '(', text, ')'));
}

std::string Writer::condition() {
  const Restore depth(expression_depth_);
  const bool compound = expression_depth_-- > 0;
  std::string text;
  if (compound && random_.percent(25)) {
    text = expand(random_.pick({"$c && $c", "$c || $c", "!$c", "$c & $c", "$c != $c"}));
  } else if (!uniform_only_ && random_.percent(12)) {
    return uniform_condition();
  } else if (!uniform_only_ && !scope_.bounds_tests.empty() && random_.percent(45)) {
    text = expand(random_.pick(scope_.bounds_tests));
  } else if (random_.percent(10)) {
    text = expand(
        random_.pick({"$a + $L > $a", "$a + $b < $a", "$a + 1 > $a", "$a - $b < 0", "$a * $k < 0", "$a * $a >= 0",
                      "- $a < 0", "$a * 2 / 2 == $a", "($T)abs($e) < 0", "(long)($a + $b) == (long)$a + $b"}),
        random_.pick({int_type, int_type, long_type}));
  } else if (const Type type = some_type(); type.is_vector()) {
    text = expand(random_.pick({"any($e < $e)", "all($e != $e)", "any($e == $e)"}), type);
  } else {
    text = expand(random_.pick({"$e < $e", "$e >= $e", "$e > $e", "$e != $e", "($i & 1) != 0", "$i % 3 == 0",
                                "($i & 15) != $k", "$i % 37 == $k"}),
                  type);
  }
  return piece("condition", random_.pick({"1", "1", "0"}), "(" + text + ")");
}

std::string Writer::uniform_condition() {
  const Restore restore(uniform_only_);
  uniform_only_ = true;
  return condition();
}

std::string Writer::index_below(int limit) {
  if (limit == 1 || random_.percent(25)) return std::to_string(random_.below(limit));
  const bool counted = !scope_.counters.empty() && random_.percent(50);
  return piece("", "0", concat('(', expand(counted ? "$j" : random_.pick({"$i", "$i", "$u"})), " % ", limit, ')'));
}

/// Inputs have (max_counter + 2) * total + 2048 elements.
std::string Writer::input_index() {
  static const std::vector<std::string> uniform{"$k", "k", "n - 1", "$u % 1000", "k * w"};
  static const std::vector<std::string> varying{
      "id", "id", "id", "id + $k", "id + $j", "id + k", "$j", "x", "y", "z * w + y",
      // Strided, by rows and by columns.
      "2 * id + 1", "3 * id + $j", "4 * id + $#4", "id * k", "id * $k + $j", "id * $j", "$j * w + x", "y * w + $j",
      "$j * total + id", "x * h + y", "(y + $j) * w + x + $j",
      // Reversed, repeated and permuted.
      "total - 1 - id", "w - 1 - x + $j", "id / 2", "id >> 2", "id / $k", "id / w", "id % w", "id ^ $k", "id ^ $j",
      "(id & ~3) + $#4", "id | 1", "(id + $k) % n", "(id + total - 1) % total", "(id + $j) & 31",
      // Wrapping in a narrow type, in the middle of a tile.
      "(uchar)(id + 250)", "(char)(id + 120) + 128", "(ushort)(id - 5) % 1024", "((uint)id - 7u) % 1000u",
      "(size_t)((uint)id + 0xfffffffau) % 2039", "(int)((uint)id + 0x7ffffffbu) % 1021 + 1021",
      // Overflowing an int, and then back in range, masked or tested.
      "(int)id + bias + bias + unbias", "(int)id + k * bias * 2 + k * unbias", "(int)id * (2 * bias + unbias + 1)",
      "((int)id + bias) & 1023", "((int)id * 1103515245 + 12345) & 2047", "(long)((int)id + bias) % 1021 + 1021",
      "((int)id + bias < 0 ? id : $k)", "max((long)((int)id + bias) - bias, 0L)",
      "((int)id + bias >= 0 ? (long)((int)id + bias) - bias : $k)", "(int)get_global_id(0) - (int)get_global_offset(0)",
      "((long)((int)get_global_id(0) + $k) + 0x80000000L) % 2039",
      // Clamped and mirrored.
      "min((int)id + $k, n - 1)", "max((int)id - $k, 0)", "clamp((int)id + $j - 4, 0, n - 1)",
      "clamp((int)y + $d, 0, h - 1) * w + clamp((int)x + $d, 0, w - 1)",
      "clamp((int)y + $j - 2, 0, h - 1) * w + clamp((int)x + $j - 2, 0, w - 1)", "(x > 0 ? id - 1 : id)",
      "(x + 1 < w ? id + 1 : id)", "abs((int)id - $k)", "min((uint)id - 2u, (uint)n)",
      // Scaled, and within small tables.
      "(int)(id * 0.7f)", "id * 2 / 3 + $j", "total - id / 3", "$i & 15", "(uchar)$i + $j", "70 - 2 * ($i & 31)",
      // Gathered.
      "picks[id]", "picks[(id + $j) % total] + $j", "$i % n", "($c ? id : $k)"};
  return piece("", "0", expand(random_.pick(uniform_only_ ? uniform : varying)));
}

std::string Writer::destination(Type type) {
  const auto found = places([&](const Place& place) { return place.is_writable() && place.type == type; });
  return expand(random_.pick(found).text, type);
}

}  // namespace weft::generated
