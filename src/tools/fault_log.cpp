#include "tools/fault_log.h"

#include "support/text.h"

namespace weft::tools {

FaultLog::~FaultLog() {
  for (const auto& [key, finding] : repeats_) {
    if (finding.count != 0) record(finding);
  }
}

std::vector<uint64_t> FaultLog::global_id(uint64_t who) const {
  uint64_t group = who >> compiler::local_id_bits, place = who - (group << compiler::local_id_bits);
  std::vector<uint64_t> id;
  for (unsigned d = 0; d < range_.dimensions; ++d) {
    const uint64_t start = group % range_.groups(d) * range_.local[d];
    const uint64_t size = std::min(range_.local[d], range_.global[d] - start);
    id.push_back(range_.offset[d] + start + place % size);
    group /= range_.groups(d);
    place /= size;
  }
  return id;
}

std::string FaultLog::name_of(uint64_t who) const {
  std::string text;
  for (const uint64_t each : global_id(who)) text += concat(text.empty() ? "" : ", ", each);
  return "work-item (" + text + ")";
}

}  // namespace weft::tools
