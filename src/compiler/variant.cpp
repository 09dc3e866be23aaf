#include "compiler/variant.h"

#include <cstring>

#include "compiler/archive.h"

namespace weft::compiler {

LaunchHeader VariantRequest::sample_header() const {
  LaunchHeader header{};
  std::memcpy(&header, sample.data(), sizeof header);
  return header;
}

std::string VariantRequest::key() const {
  ArchiveWriter archive;
  archive(facts, plan.has_value(), plan.value_or(Plan{}), hot, threads, eager_facts.value_or(Facts()),
          sample_header().global);
  return std::move(archive.bytes());
}

}  // namespace weft::compiler
