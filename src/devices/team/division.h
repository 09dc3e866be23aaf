// Cutting a launch into shares, and proving that they can run in separate memories.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/footprint.h"
#include "devices/team/balance.h"
#include "runtime/command.h"
#include "runtime/variants/launch_record.h"

namespace weft::team {

/// The work-items from `begin` to `end` of one dimension, which may be cut at every `step`.
struct Span {
  unsigned dimension;
  uint64_t begin, end, step;

  uint64_t steps() const { return (end - begin + step - 1) / step; }
  /// The same in the other dimensions as the whole range.
  compiler::Box box(const compiler::NDRange& range) const;
  /// Removes the first `count` steps, and returns them.
  Span take(uint64_t count);
};

struct Share {
  size_t place;  // In the lineup.
  compiler::Box box;
  uint64_t steps;
  std::vector<Access> accesses;
};

class Divider {
 public:
  /// Allocates the launch's buffers in `memory`.
  Divider(const Launch& launch, const compiler::Footprint& footprint, Memory& memory);

  /// Shares of the span, such that no byte which one of them may write is touched by another. Empty if there are none.
  /// Every member gets one if there are enough steps.
  std::vector<Share> divide(Span span, const Lineup& lineup);

  /// Shares of the whole launch, along the best dimension that has any.
  std::vector<Share> divide(const Lineup& lineup);

  /// The range that the shares are of: the launch's, but for a local size that the kernel cannot tell from its own.
  const compiler::NDRange& range() const { return range_; }
  /// What was last divided.
  const Span& span() const { return span_; }
  /// Why it could not be.
  const std::string& obstacle() const { return obstacle_; }

 private:
  const Launch& launch_;
  const compiler::Footprint& footprint_;
  const compiler::NDRange range_;
  const BoundArguments arguments_;
  const LaunchRecord record_;
  Span span_{};
  std::string obstacle_;
};

}  // namespace weft::team
