// A SPIR-V module, validated and split into instructions.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace weft::compiler::spirv {

using Id = uint32_t;
using Words = std::span<const uint32_t>;

/// Everything here reports a bad module by throwing a weft::Error with this code, which is CL_INVALID_VALUE.
inline constexpr int32_t invalid = -30;

/// The validator does not cover every instruction, so each operand is read with a check.
struct Operands {
  Words words;

  size_t size() const { return words.size(); }
  uint32_t operator[](size_t index) const {
    require(index < size(), invalid, "an operand is missing");
    return words[index];
  }
  uint32_t at_or(size_t index, uint32_t otherwise) const { return index < size() ? words[index] : otherwise; }
  Words from(size_t index) const { return words.subspan(std::min(index, size())); }
  std::string_view string_at(size_t index) const;
};

/// Its operands are those after the result's type and id.
struct Op : Operands {
  spv::Op code = spv::OpNop;
  Id type = 0;
  Id result = 0;

  const char* name() const;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes);
  Reader(const Reader&) = delete;

  const std::vector<Op>& ops() const { return ops_; }
  const Op& definition(Id id) const;

  /// The operands of the id's decoration, or null where it has none of that kind.
  const Operands* decoration(Id id, spv::Decoration kind) const;
  bool has_attribute(Id parameter, spv::FunctionParameterAttribute attribute) const;

  /// What OpName calls the id, if anything.
  std::string_view name_of(Id id) const;

  /// The size of a scalar specialisation constant, as clSetProgramSpecializationConstant sees it.
  size_t constant_size(const Op& constant) const;

 private:
  void index(const Op& op);

  std::vector<uint32_t> words_;
  std::vector<Op> ops_;
  std::vector<const Op*> definitions_;
  std::multimap<Id, std::pair<spv::Decoration, Operands>> decorations_;
  std::map<Id, std::string_view> names_;
};

}  // namespace weft::compiler::spirv
