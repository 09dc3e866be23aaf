#include "compiler/frontend/fpga_hints.h"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>

namespace weft::compiler {

using namespace clang;

namespace {

constexpr const char* metadata_name = "weft.fpga_hints";

constexpr std::array pragmas{"HLS",
                             "hls",
                             "ii",
                             "ivdep",
                             "disable_loop_pipelining",
                             "loop_coalesce",
                             "loop_fuse",
                             "nofusion",
                             "max_concurrency",
                             "max_interleaving",
                             "speculated_iterations"};

bool is_fpga_attribute(StringRef name) {
  return name.starts_with("xcl_") || llvm::is_contained({"register",
                                                         "memory",
                                                         "numbanks",
                                                         "bankwidth",
                                                         "bank_bits",
                                                         "singlepump",
                                                         "doublepump",
                                                         "numreadports",
                                                         "numwriteports",
                                                         "max_replicates",
                                                         "private_copies",
                                                         "simple_dual_port",
                                                         "merge",
                                                         "force_pow2_depth",
                                                         "max_global_work_dim",
                                                         "max_work_group_size",
                                                         "num_compute_units",
                                                         "num_simd_work_items",
                                                         "uses_global_work_offset",
                                                         "local_mem_size",
                                                         "buffer_location",
                                                         "scheduler_target_fmax_mhz",
                                                         "max_concurrency"},
                                                        name);
}

}  // namespace

class FpgaHintReader::Pragma final : public PragmaHandler {
 public:
  Pragma(const char* name, FpgaHintReader& reader) : PragmaHandler(name), reader_(reader) {}

  void HandlePragma(Preprocessor& preprocessor, PragmaIntroducer /*introducer*/, Token& token) override {
    reader_.begin(token);
    for (preprocessor.Lex(token); !token.isOneOf(tok::eod, tok::eof); preprocessor.Lex(token)) reader_.extend(token);
  }

 private:
  FpgaHintReader& reader_;
};

FpgaHintReader::FpgaHintReader(Preprocessor& preprocessor) : preprocessor_(preprocessor) {
  for (const char* name : pragmas) preprocessor.AddPragmaHandler(new Pragma(name, *this));
}

void FpgaHintReader::begin(const Token& token) {
  const PresumedLoc place = preprocessor_.getSourceManager().getPresumedLoc(token.getLocation());
  hints_.push_back({.text = preprocessor_.getSpelling(token), .variable = std::string(array_)});
  if (place.isInvalid()) return;
  hints_.back().file = place.getFilename();
  hints_.back().line = place.getLine();
  hints_.back().column = place.getColumn();
}

void FpgaHintReader::extend(const Token& token) {
  if (!token.isAnnotation())
    hints_.back().text += (token.hasLeadingSpace() ? " " : "") + preprocessor_.getSpelling(token);
}

void FpgaHintReader::follow_declarations(const Token& token) {
  if (token.isOneOf(tok::semi, tok::l_brace, tok::r_brace)) {
    array_ = {};
    first_unclaimed_ = hints_.size();
  } else if (token.is(tok::l_square) && !previous_name_.empty()) {
    array_ = previous_name_;
    for (; first_unclaimed_ < hints_.size(); ++first_unclaimed_) {
      if (hints_[first_unclaimed_].variable.empty()) hints_[first_unclaimed_].variable = array_;
    }
  }
  previous_name_ = token.is(tok::identifier) ? token.getIdentifierInfo()->getName() : "";
}

void FpgaHintReader::see(Token& token) {
  if (depth_ < 0) {
    if (token.is(tok::kw___attribute)) depth_ = 0;
    return follow_declarations(token);
  }
  constexpr int list_depth = 2;
  if (depth_ == list_depth && token.isOneOf(tok::comma, tok::r_paren)) is_in_hint_ = false;
  depth_ += int{token.is(tok::l_paren)} - int{token.is(tok::r_paren)};
  if (depth_ <= 0 || token.isAnnotation() || token.isOneOf(tok::eof, tok::semi)) {
    depth_ = -1;
    is_in_hint_ = false;
  } else if (is_in_hint_) {
    extend(token);
  } else if (depth_ == list_depth && token.getIdentifierInfo() &&
             is_fpga_attribute(token.getIdentifierInfo()->getName())) {
    begin(token);
    is_in_hint_ = true;
  }
  if (is_in_hint_) token.setKind(tok::comma);
}

void FpgaHintReader::store_in(llvm::Module& module) const {
  for (const FpgaHint& hint : hints_) {
    llvm::SmallVector<llvm::Metadata*> fields;
    for (const std::string& field :
         {hint.text, hint.variable, hint.file, std::to_string(hint.line), std::to_string(hint.column)}) {
      fields.push_back(llvm::MDString::get(module.getContext(), field));
    }
    module.getOrInsertNamedMetadata(metadata_name)->addOperand(llvm::MDNode::get(module.getContext(), fields));
  }
}

std::vector<FpgaHint> fpga_hints_of(const llvm::Module& module) {
  std::vector<FpgaHint> hints;
  const llvm::NamedMDNode* list = module.getNamedMetadata(metadata_name);
  for (unsigned i = 0; list != nullptr && i < list->getNumOperands(); ++i) {
    const auto field = [&](unsigned at) {
      return cast<llvm::MDString>(list->getOperand(i)->getOperand(at))->getString();
    };
    FpgaHint& hint = hints.emplace_back(field(0).str(), field(1).str(), field(2).str());
    field(3).getAsInteger(10, hint.line);
    field(4).getAsInteger(10, hint.column);
  }
  return hints;
}

}  // namespace weft::compiler
