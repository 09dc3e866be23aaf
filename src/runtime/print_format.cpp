#include "runtime/print_format.h"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include <CL/cl_half.h>

#include "abi/printf.h"

#include "runtime/floating_point_environment.h"

namespace weft {
namespace {

constexpr int64_t widest_field = 65535;

/// Removes and returns the first `count` bytes, or all if there are fewer.
std::string_view take(std::string_view& bytes, size_t count) {
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(taken.size());
  return taken;
}

std::string_view take_any_of(std::string_view& text, std::string_view allowed) {
  return take(text, text.find_first_not_of(allowed));
}

/// Takes a text and its NUL.
std::string_view take_text(std::string_view& bytes) {
  const std::string_view text = take(bytes, bytes.find('\0'));
  take(bytes, 1);
  return text;
}

template <class T>
T read(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

struct Argument {
  WeftPrintArgument type;
  std::string_view value;

  uint64_t bits(size_t element) const {
    std::string_view rest = value;
    take(rest, element * type.element_bytes);
    return read<uint64_t>(take(rest, type.element_bytes));
  }

  /// The element, cut to at most `bytes`.
  uint64_t as_integer(size_t element, unsigned bytes, bool is_signed) const {
    const unsigned spare = 64 - 8 * std::clamp<unsigned>(type.element_bytes, 1, bytes);
    const uint64_t high = bits(element) << spare;
    return is_signed ? static_cast<int64_t>(high) >> spare : high >> spare;
  }

  double as_real(size_t element) const {
    if (type.kind != WEFT_PRINT_FLOAT) return static_cast<double>(static_cast<int64_t>(as_integer(element, 8, true)));
    switch (type.element_bytes) {
      case 2: return cl_half_to_float(bits(element));
      case 4: return std::bit_cast<float>(static_cast<uint32_t>(bits(element)));
      default: return std::bit_cast<double>(bits(element));
    }
  }
};

class RecordFormatter {
 public:
  RecordFormatter(std::string_view arguments, std::string_view texts, std::string& out)
      : arguments_(arguments), texts_(texts), format_(take_text(texts_)), out_(out) {}

  void run() {
    while (true) {
      out_ += take(format_, format_.find('%'));
      if (format_.empty()) return;
      const std::string_view start = format_;
      if (!convert()) out_ += start.substr(0, start.size() - format_.size());
    }
  }

 private:
  std::optional<Argument> next_argument() {
    const auto type = read<WeftPrintArgument>(arguments_);
    std::string_view bytes = take(arguments_, type.size);
    if (take(bytes, sizeof type).size() != sizeof type) return std::nullopt;
    return Argument{type, bytes};
  }

  /// A width or a precision, which C's `*` takes from the arguments. Nothing if there is none.
  std::optional<int64_t> take_number() {
    if (format_.starts_with('*')) {
      take(format_, 1);
      const std::optional<Argument> number = next_argument();
      return number ? std::optional<int64_t>(number->as_integer(0, sizeof(int), true)) : std::nullopt;
    }
    const std::string digits(take_any_of(format_, "0123456789"));
    return digits.empty() ? std::nullopt : std::optional<int64_t>(std::strtoll(digits.c_str(), nullptr, 10));
  }

  /// The flags, width and precision, as C writes them. Nothing if the field would be too wide.
  std::optional<std::string> take_layout() {
    std::string layout(take(format_, 1));
    layout += take_any_of(format_, "-+ #0");
    const int64_t width = take_number().value_or(0);
    if (width != 0) layout += std::to_string(width);
    int64_t precision = -1;
    if (format_.starts_with('.')) {
      take(format_, 1);
      precision = take_number().value_or(0);
    }
    if (precision >= 0) layout += '.' + std::to_string(precision);
    return std::max(std::abs(width), precision) <= widest_field ? std::optional(layout) : std::nullopt;
  }

  /// The vector specifier and the length modifier. The argument knows its own type, so they only narrow integers.
  unsigned take_integer_bytes() {
    const std::string_view length = take_any_of(format_, "v0123456789hlzjt");
    if (length.empty()) return sizeof(int32_t);
    if (length.ends_with("hh")) return sizeof(int8_t);
    return length.ends_with('h') ? sizeof(int16_t) : sizeof(int64_t);
  }

  bool convert() {
    const std::optional<std::string> given = take_layout();
    const unsigned integer_bytes = take_integer_bytes();
    const char conversion = read<char>(take(format_, 1));
    if (conversion == '%') {
      out_ += '%';
      return true;
    }
    const std::optional<Argument> argument = next_argument();
    if (!argument || argument->type.kind == WEFT_PRINT_OTHER) return false;
    const bool has_text = conversion == 's' && argument->type.kind == WEFT_PRINT_POINTER;
    const std::string_view text = has_text ? take_text(texts_) : "";
    if (!given) return false;
    const std::string& layout = *given;
    if (has_text) {
      append(layout + 's', std::string(text).c_str());
      return true;
    }
    const auto is_one_of = [&](std::string_view set) { return set.contains(conversion); };
    if (!is_one_of("diouxXfFeEgGaAcp")) return false;
    for (size_t element = 0; element < argument->type.elements; ++element) {
      if (element != 0) out_ += ',';
      if (conversion == 'c') {
        append(layout + 'c', static_cast<int>(argument->bits(element)));
      } else if (conversion == 'p') {
        append(layout + 'p', std::bit_cast<const void*>(argument->bits(element)));
      } else if (is_one_of("diouxX")) {
        append(layout + 'l' + conversion, argument->as_integer(element, integer_bytes, is_one_of("di")));
      } else {
        append(layout + conversion, argument->as_real(element));
      }
    }
    return true;
  }

  template <class T>
  void append(const std::string& conversion, T value) {
    char small[64];
    const int size = std::snprintf(small, sizeof small, conversion.c_str(), value);
    if (size < 0) return;
    if (static_cast<size_t>(size) < sizeof small) {
      out_.append(small, size);
    } else {
      out_.resize(out_.size() + size);
      std::snprintf(out_.data() + out_.size() - size, size + size_t{1}, conversion.c_str(), value);
    }
  }

  std::string_view arguments_;
  std::string_view texts_;
  std::string_view format_;
  std::string& out_;
};

/// Gives this thread the "C" locale while it lives.
class PlainLocale {
 public:
  PlainLocale() {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    previous_ = uselocale(plain);
  }
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() { uselocale(previous_); }

 private:
  locale_t previous_;
};

}  // namespace

std::string format_records(std::string_view records) {
  const PlainLocale locale;
  const DefaultFloatingPointEnvironment environment;
  std::string text;
  while (true) {
    const auto header = read<WeftPrintRecord>(records);
    if (header.size < sizeof header) return text;
    std::string_view record = take(records, header.size);
    take(record, sizeof header);
    const std::string_view arguments = take(record, header.argument_bytes);
    RecordFormatter(arguments, record, text).run();
  }
}

}  // namespace weft
