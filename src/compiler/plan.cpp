#include "compiler/plan.h"

#include <CL/cl.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/error.h"

namespace weft::compiler {
namespace {

struct Field {
  llvm::StringLiteral name;
  uint32_t Plan::* member;
  uint32_t most;
  bool power_of_two;
};

constexpr std::array fields{
    Field{"lanes", &Plan::lanes, 64, true},       Field{"rows", &Plan::rows, 8, true},
    Field{"along", &Plan::along, 3, false},       Field{"interior", &Plan::interior, 1, false},
    Field{"unroll", &Plan::unroll, 1, false},     Field{"chunk", &Plan::chunk, 1 << 16, false},
    Field{"block", &Plan::block, 1 << 16, false}, Field{"stream", &Plan::stream, 1, false},
    Field{"defer", &Plan::defer, 1, false},       Field{"plain", &Plan::plain, 1, false},
    Field{"spread", &Plan::spread, 2, false},     Field{"width", &Plan::width, 1024, true},
    Field{"height", &Plan::height, 32, true},
};

constexpr std::array<llvm::StringLiteral, 4> along_names{"x", "y", "z", "linear"};

}  // namespace

std::string Plan::to_text() const {
  std::vector<std::string> parts;
  for (const Field& field : fields) {
    const uint32_t value = this->*field.member;
    if (value == Plan{}.*field.member && field.member != &Plan::lanes) continue;
    parts.push_back((field.name + "=").str() +
                    (field.member == &Plan::along ? along_names[value].str() : concat(value)));
  }
  return llvm::join(parts, ",");
}

Plan Plan::with(std::string_view text) const {
  Plan plan = *this;
  if (text.empty()) return plan;
  for (const llvm::StringRef part : llvm::split(text, ',')) {
    const auto [name, value_text] = part.split('=');
    const auto* field = std::ranges::find(fields, name, &Field::name);
    require(field != fields.end(), CL_INVALID_BUILD_OPTIONS, "a plan has no field '", name.str(), "'");
    uint32_t value = 1;
    bool valid = true;
    if (field->member == &Plan::along) {
      value = std::ranges::find(along_names, value_text) - along_names.begin();
    } else if (part.contains('=')) {
      valid = llvm::to_integer(value_text, value, 10);
    }
    require(valid && value <= field->most && (!field->power_of_two || std::has_single_bit(value)),
            CL_INVALID_BUILD_OPTIONS, "a plan cannot have '", part.str(), "'");
    plan.*field->member = value;
  }
  return plan;
}

}  // namespace weft::compiler
