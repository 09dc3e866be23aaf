#include "runtime/invalid_data.h"

#include "compiler/footprint.h"
#include "compiler/isolation/isolated_compile.h"
#include "runtime/data_access.h"
#include "runtime/host.h"
#include "runtime/variants/launch_record.h"
#include "support/error.h"

namespace weft {
namespace {

/// The number of failed launches that are distinguished for one allocation. It bounds the cost of each check.
constexpr size_t max_failed_launch_count = 64;

/// Calls `visit` for each contiguous range of the access.
void for_each_range(const DataAccess& access, const std::function<void(ByteRange)>& visit) {
  for (uint64_t z = 0; z < access.region[2]; ++z) {
    for (uint64_t y = 0; y < access.region[1]; ++y) {
      const uint64_t begin = access.rows.address + y * access.rows.row_pitch + z * access.rows.slice_pitch;
      visit({begin, begin + access.region[0]});
    }
  }
}

std::optional<ByteRange> find_overlap(const RangeSet& ranges, const DataAccess& access) {
  std::optional<ByteRange> overlap;
  for_each_range(access, [&](ByteRange range) {
    if (overlap) return;
    if (const std::vector<ByteRange> parts = ranges.within(range); !parts.empty()) overlap = parts.front();
  });
  return overlap;
}

const compiler::Module& get_module(const Launch& launch) {
  return *std::ranges::find(launch.arguments->code().devices, launch.kernel, &KernelCode::OnDevice::kernel)->module;
}

std::string get_kernel_key(const Launch& launch) {
  return concat(compiler::as_text(get_module(launch).digest), launch.kernel->info().name, ' ');
}

/// Identifies the kernel, its arguments and its global range. The work-group size and the sizes of local arguments
/// are omitted, since an application may reduce them to recover. Empty for another command.
std::string get_launch_key(const Command& command) {
  const auto* launch = std::get_if<Launch>(&command);
  if (launch == nullptr) return {};
  std::string key = get_kernel_key(*launch);
  const auto append_bytes = [&](std::span<const std::byte> bytes) {
    key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  append_bytes(std::as_bytes(std::span(launch->range.offset)));
  append_bytes(std::as_bytes(std::span(launch->range.global)));
  const std::span slots = launch->arguments->slots();
  for (size_t index = 0; index < slots.size(); ++index) {
    const compiler::ArgInfo& info = launch->kernel->info().args[index];
    if (slots[index].object != nullptr) {
      append_bytes(std::as_bytes(std::span(&slots[index].serial, 1)));
    } else if (info.kind != compiler::ArgKind::local) {
      append_bytes(launch->arguments->block().subspan(info.offset, info.size));
    }
  }
  return key;
}

/// Narrows the accesses through buffer arguments to the bounds of the kernel's loads and stores. Bytes within the
/// bounds of a store, and of no load, count as overwritten.
std::vector<DataAccess> narrow_accesses(std::span<const DataAccess> accesses, const Launch& launch,
                                        const compiler::Footprint& footprint) {
  const compiler::KernelInfo& kernel = launch.kernel->info();
  const BoundArguments arguments(*launch.arguments, host_memory());
  const LaunchRecord record(arguments.launch(launch.range), kernel);
  const std::vector touches = footprint.touched(record.words(), launch.range.box(launch.share));

  struct Ranges {
    RangeSet loaded, stored;
  };
  std::map<const void*, Ranges> ranges;
  std::vector<DataAccess> narrowed;
  for (const DataAccess& access : accesses) {
    if (!access.argument_index) continue;  // The footprint proves that the kernel makes no indirect access.
    if (!is_buffer(kernel.args[*access.argument_index].kind)) {
      narrowed.push_back(access);
      continue;
    }
    const uint64_t end = access.rows.address + access.region[0];
    for (const compiler::Footprint::Touch& touch : touches) {
      if (touch.argument != *access.argument_index) continue;
      ByteRange range{std::min(access.argument_offset + touch.begin, end),
                      std::min(access.argument_offset + touch.end, end)};
      if (!touch.writes && touch.begin == 0) range.begin = access.rows.address;  // Negative offsets are clamped to 0.
      (touch.writes ? ranges[access.allocation].stored : ranges[access.allocation].loaded).add(range);
    }
  }
  for (const auto& [allocation, each] : ranges) {
    for (const ByteRange range : each.loaded.within({0, UINT64_MAX})) {
      narrowed.push_back({allocation, {range.begin}, {range.size(), 1, 1}, true});
    }
    for (const ByteRange stored : each.stored.within({0, UINT64_MAX})) {
      for (const ByteRange range : each.loaded.gaps(stored)) {
        narrowed.push_back(
            {.allocation = allocation, .rows = {range.begin}, .region = {range.size(), 1, 1}, .overwrites = true});
      }
    }
  }
  return narrowed;
}

}  // namespace

std::span<InvalidData::FailedWrite> InvalidData::get_failed_writes(const void* allocation) {
  const auto found = failed_writes_.find(allocation);
  return found == failed_writes_.end() ? std::span<FailedWrite>() : found->second;
}

bool InvalidData::overlaps_other_write(std::span<const DataAccess> accesses, const std::string& launch_key) {
  return std::ranges::any_of(accesses, [&](const DataAccess& access) {
    return std::ranges::any_of(get_failed_writes(access.allocation), [&](const FailedWrite& write) {
      return (launch_key.empty() || write.launch_key != launch_key) && find_overlap(write.ranges, access);
    });
  });
}

void InvalidData::erase_empty_entries(const void* allocation) noexcept {
  if (const auto found = failed_writes_.find(allocation); found != failed_writes_.end()) {
    std::erase_if(found->second, [](const FailedWrite& write) { return write.ranges.is_empty(); });
    if (found->second.empty()) failed_writes_.erase(found);
  }
  if (!failed_writes_.empty() || is_all_invalid_) return;
  footprints_.clear();
  is_empty_.store(true, std::memory_order_release);
}

bool InvalidData::has_overlap(const Command& command) {
  const std::vector<DataAccess> accesses = get_data_accesses(command, allocations_);
  const std::lock_guard lock(mutex_);
  return is_all_invalid_ || overlaps_other_write(accesses, {});
}

std::shared_ptr<const compiler::Footprint> InvalidData::get_footprint(const Launch& launch) {
  const std::string key = get_kernel_key(launch);
  if (const std::lock_guard lock(mutex_); footprints_.contains(key)) return footprints_[key];
  const auto footprint = std::make_shared<compiler::Footprint>(
      analyse_footprint_isolated(get_module(launch), launch.kernel->info(), launch.kernel->sub_group_size(),
                                 compiler::get_blocking_limits(memory_limit())));
  const std::lock_guard lock(mutex_);
  return footprints_[key] = footprint;
}

void InvalidData::update_ranges(const Command& command) {
  if (const auto* replay = std::get_if<Replay>(&command)) {
    for (const Command& each : replay->recording->commands) validate_command(each);
    return;
  }
  const std::vector<DataAccess> possible_accesses = get_data_accesses(command, allocations_);
  const std::string launch_key = get_launch_key(command);
  const auto is_repeated = [&](const FailedWrite& write) {
    return !launch_key.empty() && write.launch_key == launch_key;
  };

  std::vector<DataAccess> accesses = possible_accesses;
  std::unique_lock lock(mutex_);
  if (const auto* launch = std::get_if<Launch>(&command); launch && overlaps_other_write(accesses, launch_key)) {
    lock.unlock();
    const std::shared_ptr footprint = get_footprint(*launch);
    if (footprint->tie.empty()) accesses = narrow_accesses(possible_accesses, *launch, *footprint);
    lock.lock();
  }

  for (const DataAccess& access : accesses) {
    if (!access.reads) continue;
    require(!is_all_invalid_, CL_OUT_OF_RESOURCES,
            "the context's data is invalid: a command failed, and there was no host memory to record its outputs");
    for (const FailedWrite& write : get_failed_writes(access.allocation)) {
      if (is_repeated(write)) break;  // The remaining writes failed after this launch, so it does not depend on them.
      if (const std::optional<ByteRange> range = find_overlap(write.ranges, access)) {
        fail(CL_OUT_OF_RESOURCES, "the command reads ", range->size(), " bytes at offset ", range->begin,
             " of an allocation that a failed command should have written; overwrite them or repeat that command");
      }
    }
  }
  for (const DataAccess& access : accesses) {
    if (!access.overwrites) continue;
    for (FailedWrite& write : get_failed_writes(access.allocation)) {
      for_each_range(access, [&](ByteRange range) { write.ranges.remove(range); });
    }
  }
  for (const DataAccess& access : possible_accesses) {
    for (FailedWrite& write : get_failed_writes(access.allocation)) {
      if (is_repeated(write)) write.ranges = {};
    }
    erase_empty_entries(access.allocation);
  }
}

void InvalidData::add_ranges(const Command& command) {
  if (const auto* replay = std::get_if<Replay>(&command)) {
    for (const Command& each : replay->recording->commands) add_ranges(each);
    return;
  }
  const std::vector<DataAccess> accesses = get_data_accesses(command, allocations_);
  const std::string launch_key = get_launch_key(command);
  const std::lock_guard lock(mutex_);
  for (const DataAccess& access : accesses) {
    if (!access.writes) continue;
    std::vector<FailedWrite>& writes = failed_writes_[access.allocation];
    auto write = std::ranges::find(writes, launch_key, &FailedWrite::launch_key);
    if (write == writes.end()) {
      const std::string key = writes.size() < max_failed_launch_count ? launch_key : std::string();
      write = std::ranges::find(writes, key, &FailedWrite::launch_key);
      if (write == writes.end()) write = writes.insert(write, {key});
    }
    for_each_range(access, [&](ByteRange range) { write->ranges.add(range); });
    is_empty_.store(false, std::memory_order_release);
  }
}

void InvalidData::invalidate_outputs(const Command& command) noexcept {
  try {
    add_ranges(command);
  } catch (const std::bad_alloc&) {
    const std::lock_guard lock(mutex_);
    is_all_invalid_ = true;
    is_empty_.store(false, std::memory_order_release);
  }
}

void InvalidData::erase_allocation(const void* allocation) noexcept {
  if (is_empty()) return;
  const std::lock_guard lock(mutex_);
  failed_writes_.erase(allocation);
  erase_empty_entries(allocation);
}

}  // namespace weft
