#include "compiler/frontend/spirv/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/bit.h>
#include <spirv/unified1/OpenCL.std.h>

#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "compiler/frontend/limits.h"

namespace weft::compiler::spirv {
namespace {

constexpr size_t header_words = 5;
constexpr size_t bound_word = 3;

std::vector<uint32_t> words_of(std::string_view bytes) {
  require(bytes.size() <= limits::file_bytes, invalid, "the SPIR-V module is larger than the limit of ",
          limits::file_bytes, " bytes");
  require(bytes.size() % 4 == 0 && bytes.size() >= 4 * header_words, invalid,
          "the SPIR-V module is not a header followed by whole words");
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == llvm::byteswap(spv::MagicNumber)) {
    for (uint32_t& word : words) word = llvm::byteswap(word);
  }
  return words;
}

/// The instructions, and the words that the validator is to see.
struct Parsed {
  Words rest;
  std::vector<Op> ops;
  std::vector<uint32_t> to_validate;
  Id void_type = 0, int32_type = 0;
};

bool takes_pointer(uint32_t function) {
  using namespace OpenCLLIB;
  return (function >= Vloadn && function <= Vstorea_halfn_r) ||
         llvm::is_contained({Fract, Frexp, Lgamma_r, Modf, Remquo, Sincos, Printf, Prefetch}, function);
}

spv_result_t take_instruction(void* data, const spv_parsed_instruction_t* instruction) {
  auto& [rest, ops, to_validate, void_type, int32_type] = *static_cast<Parsed*>(data);
  const Words words = rest.first(instruction->num_words);
  rest = rest.subspan(words.size());
  const size_t skipped = 1 + (instruction->type_id != 0 ? 1 : 0) + (instruction->result_id != 0 ? 1 : 0);
  const Op& op = ops.emplace_back(
      Op{{words.subspan(skipped)}, spv::Op(instruction->opcode), instruction->type_id, instruction->result_id});
  if (op.code == spv::OpTypeVoid) void_type = op.result;
  if (op.code == spv::OpTypeInt && op.at_or(0, 0) == 32) int32_type = op.result;
  // Debian's validator refuses two things that compilers now write: a pointer to an array where OpenCL.std takes one to
  // its first element, and OpConstantNull as the index of a structure's member. The lowering checks these itself.
  if (instruction->ext_inst_type == SPV_EXT_INST_TYPE_OPENCL_STD && takes_pointer(op.at_or(1, 0))) {
    if (op.type != void_type)
      llvm::append_values(to_validate, 3U << spv::WordCountShift | spv::OpUndef, op.type, op.result);
  } else if (op.code == spv::OpConstantNull && op.type == int32_type) {
    llvm::append_values(to_validate, 4U << spv::WordCountShift | spv::OpConstant, op.type, op.result, 0U);
  } else {
    llvm::append_range(to_validate, words);
  }
  return SPV_SUCCESS;
}

std::vector<Op> parse_and_validate(const std::vector<uint32_t>& words) {
  std::string message;
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  context.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
    if (level <= SPV_MSG_ERROR) message = text;
  });
  Parsed parsed{Words(words).subspan(header_words), {}, {words.begin(), words.begin() + header_words}};
  const bool valid = spvBinaryParse(context.CContext(), &parsed, words.data(), words.size(), nullptr, take_instruction,
                                    nullptr) == SPV_SUCCESS &&
                     spvValidateBinary(context.CContext(), parsed.to_validate.data(), parsed.to_validate.size(),
                                       nullptr) == SPV_SUCCESS;
  require(valid, invalid, "the SPIR-V module is invalid: ", message);
  return std::move(parsed.ops);
}

}  // namespace

std::string_view Operands::string_at(size_t index) const {
  const Words rest = from(index);
  const std::string_view bytes(reinterpret_cast<const char*>(rest.data()), rest.size_bytes());
  return bytes.substr(0, bytes.find('\0'));
}

const char* Op::name() const { return spvOpcodeString(code); }

Reader::Reader(std::string_view bytes) : words_(words_of(bytes)), ops_(parse_and_validate(words_)) {
  definitions_.resize(words_[bound_word]);
  for (const Op& op : ops_) index(op);
  // A group's decorations may stand on either side of its use.
  for (const Op& op : ops_) {
    if (op.code != spv::OpGroupDecorate) continue;
    for (const Id target : op.from(1)) {
      for (const auto& entry : llvm::to_vector(llvm::make_range(decorations_.equal_range(op[0])))) {
        decorations_.emplace(target, entry.second);
      }
    }
  }
}

void Reader::index(const Op& op) {
  require(op.result < definitions_.size(), invalid, "the id ", op.result, " is out of bounds");
  if (op.result != 0) definitions_[op.result] = &op;
  if (op.code == spv::OpName) names_[op[0]] = op.string_at(1);
  if (op.code == spv::OpDecorate) decorations_.insert({op[0], {spv::Decoration(op[1]), {op.from(2)}}});
}

const Op& Reader::definition(Id id) const {
  require(id < definitions_.size() && definitions_[id] != nullptr, invalid, "the id ", id, " is not defined");
  return *definitions_[id];
}

const Operands* Reader::decoration(Id id, spv::Decoration kind) const {
  for (const auto& entry : llvm::make_range(decorations_.equal_range(id))) {
    if (entry.second.first == kind) return &entry.second.second;
  }
  return nullptr;
}

bool Reader::has_attribute(Id parameter, spv::FunctionParameterAttribute attribute) const {
  return llvm::any_of(llvm::make_range(decorations_.equal_range(parameter)), [&](const auto& entry) {
    return entry.second.first == spv::DecorationFuncParamAttr && entry.second.second[0] == attribute;
  });
}

std::string_view Reader::name_of(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second;
}

size_t Reader::constant_size(const Op& constant) const {
  return constant.code == spv::OpSpecConstant ? definition(constant.type)[0] / 8 : 1;
}

}  // namespace weft::compiler::spirv
