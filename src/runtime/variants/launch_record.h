#pragma once

#include <array>
#include <memory>
#include <span>

#include "compiler/facts.h"
#include "compiler/module.h"
#include "runtime/bound_launch.h"

namespace weft {

/// A launch as compiled code reads it, and the facts that can be drawn from it.
class LaunchRecord {
 public:
  LaunchRecord(const BoundLaunch& launch, const compiler::KernelInfo& kernel);
  LaunchRecord(const LaunchRecord&) = delete;
  LaunchRecord& operator=(const LaunchRecord&) = delete;

  const compiler::LaunchHeader& header() const { return *header_; }
  void set_first_block(const compiler::Size3& block) { header_->first_block = block; }
  void set_grid_share(bool is_share) { header_->is_grid_share = is_share ? 1 : 0; }
  std::span<const uint64_t> words() const { return {reinterpret_cast<const uint64_t*>(header_), word_count_}; }
  const compiler::Traits& traits() const { return traits_; }
  bool satisfies(const compiler::Facts& facts) const { return facts.hold_for(words(), traits_); }

  /// Adds the facts that seldom change and that every variant wants: the local size, image formats and samplers.
  void learn_basics(compiler::Facts& facts) const;
  compiler::Facts basic_facts() const;
  /// Those, and every size and integer argument.
  compiler::Facts all_facts() const;

 private:
  const compiler::KernelInfo& kernel_;
  std::array<compiler::LaunchHeader, 4> small_;  // Headers serve as aligned storage.
  std::unique_ptr<compiler::LaunchHeader[]> large_;
  compiler::LaunchHeader* header_;
  size_t word_count_;
  compiler::Traits traits_;
};

}  // namespace weft
