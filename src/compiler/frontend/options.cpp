#include "compiler/frontend/options.h"

#include <CL/cl.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

#include "compiler/plan.h"
#include "support/error.h"
#include "support/settings.h"

namespace weft::compiler {
namespace {

using llvm::StringRef;

struct Flag {
  std::string_view name;
  void (*apply)(BuildOptions&) = nullptr;  // Null where the flag only permits something that Weft does not do.
};

constexpr std::array flags{
    Flag{"-cl-single-precision-constant", [](BuildOptions& o) { o.single_precision_constants = true; }},
    Flag{"-cl-denorms-are-zero", [](BuildOptions& o) { o.code.flush_denormals = true; }},
    Flag{"-cl-opt-disable", [](BuildOptions& o) { o.code.optimise = false; }},
    Flag{"-cl-uniform-work-group-size", [](BuildOptions& o) { o.uniform_groups = true; }},
    Flag{"-cl-unsafe-math-optimizations", [](BuildOptions& o) { o.code.relaxed_math = true; }},
    Flag{"-cl-fast-relaxed-math",
         [](BuildOptions& o) {
           o.code.relaxed_math = true;
           o.directives += "#define __FAST_RELAXED_MATH__ 1\n";
         }},
    Flag{"-g", [](BuildOptions& o) { o.code.debug = true; }},
    Flag{"-O0", [](BuildOptions& o) { o.code.optimise = false; }},
    Flag{"-weft-specialise", [](BuildOptions& o) { o.code.specialise = true; }},
    Flag{"-weft-describe", [](BuildOptions& o) { o.describe = true; }},
    Flag{"-create-library", [](BuildOptions& o) { o.create_library = true; }},
    Flag{"-enable-link-options", [](BuildOptions& o) { o.enable_link_options = true; }},
    Flag{"-cl-fp32-correctly-rounded-divide-sqrt", [](BuildOptions& o) { o.exact_division = true; }},
    Flag{"-cl-kernel-arg-info"},
    Flag{"-cl-strict-aliasing"},
    Flag{"-cl-no-subgroup-ifp"},
    Flag{"-cl-mad-enable"},
    Flag{"-cl-no-signed-zeros"},
    Flag{"-cl-finite-math-only"},
    Flag{"-O1"},
    Flag{"-O2"},
    Flag{"-O3"},
};

constexpr std::array<std::pair<std::string_view, Standard>, 9> standards{{
    {"CL1.0", {"CL1.0", 100}},
    {"CL1.1", {"CL1.1", 110}},
    {"CL1.2", {"CL1.2", 120}},
    {"CL2.0", {"CL2.0", 200}},
    {"CL3.0", {"CL3.0", 300}},
    {"CL3.1", {"CL3.0", 310}},
    {"CLC++", {"CLC++1.0", 200, true}},
    {"CLC++1.0", {"CLC++1.0", 200, true}},
    {"CLC++2021", {"CLC++2021", 300, true}},
}};

/// The length of the C character constant that `text` begins with, or 0.
size_t character_constant(StringRef text) {
  const size_t end = text.starts_with("'\\") ? text.find('\'', 3) : 2;
  return end < text.size() && text[0] == '\'' && text[end] == '\'' ? end + 1 : 0;
}

class Parser {
 public:
  explicit Parser(Step step)
      : error_(step == Step::build     ? CL_INVALID_BUILD_OPTIONS
               : step == Step::compile ? CL_INVALID_COMPILER_OPTIONS
                                       : CL_INVALID_LINKER_OPTIONS) {}

  void read(StringRef text) {
    for (rest_ = text.ltrim(); !rest_.empty(); rest_ = rest_.ltrim()) read_option(word());
  }

  BuildOptions finish(Step step) {
    require(step == Step::link || !options_.create_library, error_, "only clLinkProgram takes -create-library");
    require(options_.create_library || !options_.enable_link_options, error_,
            "-enable-link-options needs -create-library");
    return std::move(options_);
  }

 private:
  /// The next word. Quotes hold a word together and are dropped, except those of a character constant.
  std::string word() {
    std::string result;
    char quote = 0;
    while (!rest_.empty() && (quote != 0 || !llvm::isSpace(rest_[0]))) {
      size_t length = quote == 0 && result.contains('=') ? character_constant(rest_) : 0;
      if (length != 0) {
        result += rest_.take_front(length);
      } else if (rest_.starts_with("\\\"") || (quote == 0 && rest_.starts_with("\\ "))) {
        result += rest_[1];
        length = 2;
      } else if (rest_[0] == quote && quote != 0) {
        quote = 0;
      } else if (quote == 0 && (rest_[0] == '"' || (rest_[0] == '\'' && rest_.drop_front().contains('\'')))) {
        quote = rest_[0];
      } else {
        result += rest_[0];
      }
      rest_ = rest_.drop_front(std::max<size_t>(length, 1));
    }
    require(quote == 0, error_, "the options have a quotation mark that is never closed");
    return result;
  }

  /// What follows a two-letter option, in the same word or the next.
  std::string argument_of(const std::string& option) {
    if (option.size() > 2) return option.substr(2);
    rest_ = rest_.ltrim();
    require(!rest_.empty(), error_, "the option ", option, " needs an argument");
    return word();
  }

  void add_directive(StringRef directive, StringRef name, StringRef body) {
    require(!name.empty() && !llvm::isDigit(name[0]) && name[0] != '-', error_, "'", name.str(),
            "' is not a macro's name");
    const std::string line = (directive + name + " " + body).str();
    // The comment keeps a backslash at the end from joining the next line.
    options_.directives += line.substr(0, line.find_first_of("\r\n")) + " /**/\n";
  }

  void validate_plan(StringRef text) const {
    try {
      Plan{}.with(text);
    } catch (const weft::Error& error) {
      fail(error_, "-weft-plan=", text.str(), " is invalid: ", error.what());
    }
  }

  void read_option(const std::string& option) {
    StringRef text = option;
    if (const auto* flag = std::ranges::find(flags, option, &Flag::name); flag != flags.end()) {
      if (flag->apply != nullptr) flag->apply(options_);
    } else if (text.starts_with("-D")) {
      const std::string definition = argument_of(option);
      const auto [name, body] = StringRef(definition).split('=');
      add_directive("#undef ", name.ltrim().split('(').first, "");
      add_directive("#define ", name.ltrim(), name.size() == definition.size() ? "1" : body);
    } else if (text.starts_with("-U")) {
      add_directive("#undef ", argument_of(option), "");
    } else if (text.starts_with("-I")) {
      options_.include_folders.push_back(argument_of(option));
    } else if (text == "-w" || (text.starts_with("-W") && text.size() > 2 && !text.contains(','))) {
      options_.warnings.push_back(option);
    } else if (text.consume_front("-cl-std=")) {
      const auto* found =
          llvm::find_if(standards, [&](const auto& known) { return text.equals_insensitive(known.first); });
      require(found != standards.end(), error_, option, " names no version of OpenCL C or C++ for OpenCL");
      options_.standard = found->second;
    } else if (text.consume_front("-weft-plan=")) {
      validate_plan(text);
      options_.code.plan = text.str();
    } else {
      require(text.empty(), error_, "unknown option '", option, "'");
    }
  }

  int32_t error_;
  StringRef rest_;
  BuildOptions options_;
};

}  // namespace

BuildOptions parse_options(std::string_view text, Step step) {
  Parser parser(step);
  parser.read(text);
  parser.read(setting(Setting::build_options));
  return parser.finish(step);
}

}  // namespace weft::compiler
