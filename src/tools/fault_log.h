#pragma once

#include <map>
#include <mutex>

#include "compiler/checked_kernel.h"
#include "compiler/launch_range.h"

namespace weft::tools {

/// Turns the faults of one launch into findings. The first of each kind at a site is recorded at once, in case the
/// launch never ends, and the others are counted. Thread-safe.
class FaultLog {
 public:
  FaultLog(const compiler::CheckedKernel& code, const compiler::NDRange& range) : code_(code), range_(range) {}
  ~FaultLog();

  /// `describe` gets a finding with the kind, the place and the work-item, to fill in the rest.
  template <class Describe>
  void add(const char* kind, uint32_t site, uint64_t who, Describe describe) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = repeats_.try_emplace({site, kind});
    Finding& finding = entry->second;
    if (!is_new) return void(++finding.count);
    finding = {.kind = kind,
               .kernel = code_.module->kernels[0].name,
               .place = code_.sites[site].place,
               .work_item = global_id(who)};
    describe(finding);
    record(finding);
    finding.count = 0;
  }

  /// "work-item (3, 1)"
  std::string name_of(uint64_t who) const;

 private:
  std::vector<uint64_t> global_id(uint64_t who) const;

  const compiler::CheckedKernel& code_;
  const compiler::NDRange range_;
  std::mutex mutex_;
  std::map<std::pair<uint32_t, std::string_view>, Finding> repeats_;
};

}  // namespace weft::tools
