// A kernel compiled under some facts and a plan, as far as that is the same on every device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/facts.h"
#include "compiler/isolation/limits.h"
#include "compiler/plan.h"

namespace weft::compiler {

/// What a caller must know to run a variant.
struct VariantLayout {
  Size3 grain{1, 1, 1};      // Boxes begin at multiples of this, and end at one or at the end of the range.
  uint64_t local_bytes = 0;  // These lie below `local`; the dynamic local memory begins there.
  uint64_t scratch_bytes = 0;
  uint64_t stack_bytes = 0;
  uint64_t item_cost = 0;       // A guess at the instructions that one work-item runs.
  uint64_t size = 0;            // Instructions in the kernel, which compile time follows.
  uint64_t compile_micros = 0;  // How long compiling it took.
  uint32_t whole_groups = 0;    // 1 if the grain is the launch's local size instead.
  uint32_t open_ended = 0;      // 1 if a loop's length is not known, so that one launch's time says little of the next.
  uint32_t waits = 0;           // 1 if a work-item may wait for another: groups must start in order.
  /// 1 if some loop's trip count is not a function of the launch's sizes, ids and by-value arguments alone.
  uint32_t has_data_dependent_loop = 1;
};

struct VariantRequest {
  Facts facts;
  /// Without one, the cost model chooses: a plan that is quick to compile, or under `hot` the best that it knows.
  std::optional<Plan> plan;
  bool hot = false;
  /// If set, and the launch looks long enough to repay a hot variant with these facts at once, no code is generated.
  std::optional<Facts> eager_facts;
  std::vector<uint64_t> sample;  // The record of a typical launch: it guides the plan, and need not hold.
  unsigned threads = 1;
  /// If set, the compile runs in a separate process. Not serialised.
  std::optional<IsolationLimits> isolation;

  LaunchHeader sample_header() const;
  /// All that decides the code, for a key of the cache.
  std::string key() const;
};

struct Variant {
  Facts facts;  // Those of the request that the code relies on.
  Plan plan;
  bool hot = false;
  std::vector<Plan> alternatives;  // Neighbouring plans that may be quicker, the likeliest first.
  VariantLayout layout;
  bool prefers_eager_facts = false;  // It then has no code. Not serialised.
};

template <class Archive, class Value>
void transfer_optional(Archive& archive, std::optional<Value>& value) {
  bool has_value = value.has_value();
  archive(has_value);
  if (has_value) archive(value ? *value : value.emplace());
}

template <class Archive>
void transfer(Archive& archive, VariantRequest& request) {
  archive(request.facts, request.hot, request.sample, request.threads);
  transfer_optional(archive, request.plan);
  transfer_optional(archive, request.eager_facts);
}

template <class Archive>
void transfer(Archive& archive, VariantLayout& layout) {
  archive(layout.grain, layout.local_bytes, layout.scratch_bytes, layout.stack_bytes, layout.item_cost, layout.size,
          layout.compile_micros, layout.whole_groups, layout.open_ended, layout.waits, layout.has_data_dependent_loop);
}

template <class Archive>
void transfer(Archive& archive, Variant& variant) {
  archive(variant.facts, variant.plan, variant.hot, variant.alternatives, variant.layout);
}

}  // namespace weft::compiler
