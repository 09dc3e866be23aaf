#include "compiler/inspect/fpga_directives.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace weft::compiler {

using namespace llvm;

namespace {

/// A hint's names and numbers. The vendors' spellings differ in little but punctuation and order.
class Words {
 public:
  explicit Words(StringRef text) {
    SplitString(text, words_, " =(),\"");
    is_pragma_in_loop = words_[0].equals_insensitive("HLS") && words_.size() > 1;
    if (is_pragma_in_loop) words_.erase(words_.begin());
    words_[0].consume_front("xcl_");
    words_[0].consume_back("_loop");
  }

  bool is(StringRef name) const { return words_[0].equals_insensitive(name); }
  bool has(StringRef word) const { return place_of(word) != words_.end(); }
  StringRef after(StringRef word) const { return words_.end() - place_of(word) > 1 ? place_of(word)[1] : ""; }

  /// The number that follows the word, in a pragma of AMD's; elsewhere the one at the position.
  uint32_t number(StringRef word, unsigned position, uint32_t otherwise) const {
    uint32_t value = 0;
    if (is_pragma_in_loop) return to_integer(after(word), value) ? value : otherwise;
    for (const StringRef each : words_) {
      if (to_integer(each, value) && position-- == 0) return value;
    }
    return otherwise;
  }

  bool is_pragma_in_loop = false;

 private:
  const StringRef* place_of(StringRef word) const {
    return find_if(words_, [&](StringRef each) { return each.equals_insensitive(word); });
  }

  SmallVector<StringRef> words_;
};

bool read_array_hint(const Words& words, ArrayDirectives& array) {
  if (words.is("array_partition") || words.is("array_reshape")) {
    const auto kind = words.has("cyclic")  ? Partition::cyclic
                      : words.has("block") ? Partition::block
                                           : Partition::complete;
    array.partitions.push_back({kind, std::max(words.number("factor", 0, 1), 1U),
                                words.number("dim", kind == Partition::complete ? 0 : 1, 1)});
  } else if (words.is("numbanks")) {
    array.partitions.push_back({Partition::cyclic, std::max(words.number("", 0, 1), 1U), Partition::last_dimension});
  } else if (words.is("register")) {
    array.partitions.push_back({.dimension = Partition::every_dimension});
  } else if (words.is("doublepump")) {
    array.is_double_pumped = true;
  } else {
    return false;
  }
  return true;
}

bool read_loop_hint(const Words& words, LoopDirectives& loop) {
  if (words.is("disable_loop_pipelining") || (words.is("pipeline") && words.has("off"))) {
    loop.is_sequential = true;
  } else if (words.is("pipeline") || words.is("ii")) {
    loop.unrolls_inner_loops |= words.is("pipeline");
    loop.interval = words.number("II", 0, 1);
  } else if (words.is("unroll")) {
    loop.unroll = words.has("off") ? 1 : std::max(words.number("factor", 0, LoopDirectives::whole), 1U);
  } else if (words.is("ivdep")) {
    loop.safe_distances[words.after("array").str()] = words.number("", 0, LoopDirectives::whole);
  } else if (words.is("dependence") && !words.has("intra") && (words.has("false") || words.has("distance"))) {
    loop.safe_distances[words.after("variable").str()] =
        words.has("false") ? LoopDirectives::whole : words.number("distance", 0, 1);
  } else {
    return false;
  }
  return true;
}

using Position = std::pair<unsigned, unsigned>;

Position position_of(const DILocation* location) { return {location->getLine(), location->getColumn()}; }

/// A pragma of AMD's stands inside its loop. Any other hint stands before it, with no code between.
std::optional<Position> start_of_loop_for(const FpgaHint& hint, bool is_inside, const Function& kernel,
                                          const LoopInfo& loops) {
  const Position at{hint.line, hint.column};
  std::optional<Position> found;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    const Loop::LocRange range = loop->getLocRange();
    if (!range || range.getStart()->getFilename() != hint.file) continue;
    const Position start = position_of(range.getStart());
    if (is_inside ? start < at && at < position_of(range.getEnd()) && start > found
                  : at <= start && (!found || start < found)) {
      found = start;
    }
  }
  const auto is_between = [&](const Instruction& instruction) {
    const DILocation* location = instruction.getDebugLoc();
    return location && location->getFilename() == hint.file && location->getLine() > hint.line &&
           location->getLine() < found->first;
  };
  const auto is_in_function = [&](const Loop* loop) {
    const DILocation* start = loop->getStartLoc();
    return start && position_of(start) == found && start->getScope()->getSubprogram()->getLine() <= hint.line;
  };
  if (!found || is_inside) return found;
  return none_of(instructions(kernel), is_between) && any_of(loops.getLoopsInPreorder(), is_in_function) ? found
                                                                                                         : std::nullopt;
}

/// Whether the hint stands in one of the functions that the kernel is made of.
bool is_in_kernel(const FpgaHint& hint, const Function& kernel) {
  return any_of(instructions(kernel), [&](const Instruction& instruction) {
    const DILocation* location = instruction.getDebugLoc();
    return location && location->getFilename() == hint.file && location->getLine() >= hint.line &&
           location->getScope()->getSubprogram()->getLine() <= hint.line;
  });
}

}  // namespace

FpgaDirectives::FpgaDirectives(const Function& kernel, const LoopInfo& loops) {
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    LoopDirectives& directives = of_loop[loop];
    // Clang itself reads `#pragma unroll` and `opencl_unroll_hint`.
    if ((hasUnrollTransformation(loop) & TM_Enable) == 0) continue;
    const std::optional<int> count = getOptionalIntLoopAttribute(loop, "llvm.loop.unroll.count");
    directives.unroll = count ? *count : LoopDirectives::whole;
    directives.texts.push_back(count ? "unroll " + std::to_string(*count) : "unroll");
  }
  for (const FpgaHint& hint : fpga_hints_of(*kernel.getParent())) {
    if (!is_in_kernel(hint, kernel)) continue;
    const Words words(hint.text);
    if (read_array_hint(words, of_array[words.is_pragma_in_loop ? words.after("variable").str() : hint.variable]))
      continue;
    const std::optional<Position> start = start_of_loop_for(hint, words.is_pragma_in_loop, kernel, loops);
    for (auto& [loop, directives] : of_loop) {
      const DILocation* location = loop->getStartLoc();
      if (!location || location->getFilename() != hint.file || position_of(location) != start) continue;
      if (read_loop_hint(words, directives)) directives.texts.push_back(hint.text);
    }
  }
}

}  // namespace weft::compiler
