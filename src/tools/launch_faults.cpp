// The part of LaunchCheck that says what went wrong.

#include "support/text.h"
#include "tools/launch_check.h"

namespace weft::tools {
namespace {

using compiler::CheckedObject;
using compiler::CheckSite;

constexpr uint64_t null_page = 4096;

std::string name_of(const CheckedObject& object) {
  constexpr std::array spaces{"private", "global", "constant", "local"};
  if (!object.argument && object.space == WEFT_GLOBAL) return "the " + object.name;
  return concat(spaces[object.space], object.argument ? " argument '" : " variable '", object.name, "'");
}

const char* verb_of(const CheckSite& site) {
  if (site.writes) return site.is_atomic ? "atomically updates" : "writes";
  return "reads";
}

std::string bytes_text(uint64_t count) { return concat(count, count == 1 ? " byte" : " bytes"); }

}  // namespace

void LaunchCheck::describe_access(const Event& event, Finding& finding) const {
  const CheckSite& site = code_.sites[event.site];
  const CheckedObject& object = code_.objects[event.object];
  finding.object = object.name;
  finding.offset = event.offset;
  finding.size = site.size != 0 ? site.size : event.detail;
  finding.message =
      concat(log_.name_of(event.who), ' ', verb_of(site), ' ', bytes_text(finding.size), " at offset ", event.offset,
             " of ", event.object == compiler::null_object ? "a null pointer" : name_of(object));
}

uint32_t LaunchCheck::fault(const Event& event) {
  const CheckSite& site = code_.sites[event.site];
  if (site.kind == CheckSite::image) return report_image(event), 0;
  if (site.kind == CheckSite::barrier) {
    log_.add("divergent-barrier", event.site, event.who, [&](Finding& finding) {
      finding.message = log_.name_of(event.who) + " waits at a barrier that some of its work-group do not reach";
    });
    return 0;
  }

  const Object& object = objects_[event.object];
  const auto report = [&](const char* kind, const auto&... reason) {
    log_.add(kind, event.site, event.who, [&](Finding& finding) {
      describe_access(event, finding);
      finding.message += concat(reason...);
    });
    return 0;
  };
  const uint64_t start = event.offset + object.limits.below, size = event.detail;
  if (size == 0) return 0;
  if (event.object == compiler::null_object) return report("out-of-bounds", "");
  if (object.size == 0) return report("out-of-bounds", ", which is null");
  if (start >= object.size || size > object.size - start) {
    return report("out-of-bounds", ", which has ", object.size - object.limits.below, " bytes");
  }
  if (site.writes && object.limits.writable == 0) return report("read-only-write", ", which is read-only");
  if (!site.writes && object.limits.readable == 0) return report("write-only-read", ", which is CL_MEM_WRITE_ONLY");
  return report("misaligned", ", but the address must be a multiple of ", site.alignment);
}

/// Such a pointer may reach any of the process's memory. What can be told is whether it is null or misaligned, and
/// whether the access runs off the end of a buffer or an SVM allocation.
uint32_t LaunchCheck::admit(const Event& event) {
  const CheckSite& site = code_.sites[event.site];
  const uint64_t address = event.offset, size = event.detail;
  const auto refuse = [&](const char* kind, uint64_t offset, const auto&... where) {
    log_.add(kind, event.site, event.who, [&](Finding& finding) {
      finding.offset = static_cast<int64_t>(offset);
      finding.size = size;
      finding.message = concat(log_.name_of(event.who), ' ', verb_of(site), ' ', bytes_text(size), where...);
    });
    return 0;
  };
  const auto allocation_at = [&](uint64_t byte) -> std::optional<Extent> {
    if (const auto shared = arguments_.code().context->shared_allocations().find(as_pointer(byte))) {
      return Extent{shared->address, shared->size};
    }
    std::optional<Extent> found;  // Of overlapping sub-buffers, the one that ends last.
    for (size_t i = 0; i < arguments_.slots().size(); ++i) {
      const MemoryObject* whole = arguments_.slots()[i].object;
      // Behind the application's own memory may lie more of it.
      if (whole == nullptr || whole->description().host_pointer != nullptr) continue;
      const Extent& extent = extents_[i];
      if (byte - extent.address >= extent.size) continue;
      if (!found || extent.address + extent.size > found->address + found->size) found = extent;
    }
    return found;
  };
  if (size == 0) return 1;
  if (address < null_page) return refuse("out-of-bounds", address, " at offset ", address, " of a null pointer");
  if (address % site.alignment != 0) {
    return refuse("misaligned", 0, " at an address that is not a multiple of ", site.alignment);
  }
  std::optional<Extent> whole = allocation_at(address);
  if (!whole) whole = allocation_at(address - std::min(size, allocation_slack));
  if (!whole || address + size <= whole->address + whole->size) return 1;
  const uint64_t offset = address - whole->address;
  return refuse("out-of-bounds", offset, " at offset ", offset, " of an allocation that has ", whole->size, " bytes");
}

void LaunchCheck::report_image(const Event& event) {
  log_.add("out-of-bounds", event.site, event.who, [&](Finding& finding) {
    const CheckedObject& object = code_.objects[event.object];
    const MemoryObject& given = *arguments_.slots()[object.argument.value_or(0)].object;
    const ImageLayout& image = given.image();
    const std::array at{static_cast<int32_t>(event.offset), static_cast<int32_t>(event.offset >> 32),
                        static_cast<int32_t>(event.detail)};
    const bool is_1d_array = given.type() == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const std::array<uint64_t, 3> extent{image.width, is_1d_array ? image.layers : image.height,
                                         is_1d_array ? 1 : image.depth * image.layers};
    std::string pixel = concat(at[0]), size = concat(extent[0]);
    const size_t dimensions = at[2] != 0 || extent[2] > 1 ? 3 : at[1] != 0 || extent[1] > 1 ? 2 : 1;
    for (size_t d = 1; d < dimensions; ++d) pixel += concat(", ", at[d]), size += concat(" x ", extent[d]);
    finding.object = object.name;
    finding.message = concat(log_.name_of(event.who), ' ', verb_of(code_.sites[event.site]), " pixel (", pixel,
                             ") of image '", object.name, "', whose size is ", size);
  });
}

void LaunchCheck::report_race(const Event& event, Mark now, Mark rival) {
  log_.add("data-race", event.site, event.who, [&](Finding& finding) {
    describe_access(event, finding);
    const uint64_t item = rival.item, group = item >> ordering_.group_shift;
    const bool is_far = ordering_.in_other_groups(rival, now);
    const bool is_named = is_far || (!rival.has_other_groups && rival.item != now.item);
    const std::string other =
        is_named ? log_.name_of(group << compiler::local_id_bits | (item - (group << ordering_.group_shift)))
                 : "a work-item";
    constexpr std::array verbs{"read", "read", "atomically updated", "wrote"};
    const bool is_local = code_.objects[event.object].space == WEFT_LOCAL;
    finding.message += is_far || rival.has_other_groups
                           ? concat(", which ", other, " of another work-group ", verbs[rival.sort])
                           : concat(", which ", other, " of its work-group ", verbs[rival.sort], " with no barrier(",
                                    is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE", ") between");
    if (rival.site != Mark::last_site) finding.other_place = code_.sites[rival.site - 1].place;
  });
}

void LaunchCheck::report_unwritten(const Event& event) {
  log_.add("uninitialised", event.site, event.who, [&](Finding& finding) {
    describe_access(event, finding);
    finding.message += ", which its work-group has not written";
  });
}

}  // namespace weft::tools
