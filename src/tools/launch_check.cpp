#include "tools/launch_check.h"

#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "compiler/cpu_variant.h"
#include "compiler/sub_group_size.h"
#include "support/error.h"
#include "support/thread_instance.h"

namespace weft::tools {
namespace {

using compiler::CheckedObject;
using compiler::CheckSite;
using compiler::local_id_bits;

constexpr uint64_t unbounded = uint64_t{1} << 62;

/// Local memory outlives a launch, and the barriers' marks in it, so no two launches may have the same number.
uint64_t next_serial() {
  static std::atomic<uint64_t> last{std::random_device()()};
  return last += 0x632be5ab;
}

std::shared_ptr<Cell> allocate_cells(uint64_t count) {
  const uint64_t bytes = count * sizeof(Cell);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CL_OUT_OF_HOST_MEMORY, "looking for races needs ", bytes,
          " more bytes of memory; `weft check --quick` does not");
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<Cell*>(memory), [bytes](Cell* cells) { munmap(cells, bytes); }};
}

template <class Value>
void append(std::vector<std::byte>& block, const Value& value) {
  const std::span bytes = std::as_bytes(std::span(&value, 1));
  block.append_range(bytes);
}

}  // namespace

bool watches_memory() { return setting(Setting::check_quick).empty(); }

LaunchCheck::LaunchCheck(const compiler::CheckedKernel& code, const Arguments& arguments, const BoundLaunch& launch)
    : code_(code),
      arguments_(arguments),
      launch_(launch),
      block_(launch.block.begin(), launch.block.end()),
      extents_(launch.extents.begin(), launch.extents.end()),
      serial_(next_serial()),
      log_(code, launch.range) {
  const compiler::NDRange& range = launch.range;
  const uint64_t groups = range.groups(0) * range.groups(1) * range.groups(2);
  ordering_.group_shift = std::bit_width(range.group_size() - 1);
  if (code.has_sub_group_barriers) {
    const compiler::KernelInfo& kernel = arguments.info();
    ordering_.agent_shift =
        std::countr_zero(compiler::get_sub_group_size(kernel, compiler::cpu_sub_group_size(kernel), range.local[0]));
  }
  has_acquired_ = std::vector<std::atomic<bool>>(std::min<uint64_t>(groups, 1 << 20));
  for (const CheckedObject& object : code.objects) objects_.push_back(measure(object));
  if (watches_memory()) {
    shadow_local_memory();
    if (groups << ordering_.group_shift <= uint64_t{1} << 32) shadow_global_memory();
  }

  append(block_, compiler::CheckHeader{hook<&LaunchCheck::fault>, hook<&LaunchCheck::touch>, hook<&LaunchCheck::admit>,
                                       hook<&LaunchCheck::acquire>, this, serial_});
  for (size_t i = 0; i < objects_.size(); ++i) {
    const std::optional<size_t> index = code.objects[i].argument;
    if (index && has_limits(arguments.info().args[*index])) append(block_, objects_[i].limits);
  }
  extents_.resize(code.module->kernels[0].args.size());
  launch_.block = block_;
  launch_.extents = extents_;
}

LaunchCheck::Object LaunchCheck::measure(const CheckedObject& object) const {
  Object measured{.size = object.size, .shift = static_cast<unsigned>(std::countr_zero(object.granule))};
  compiler::ArgumentLimits& limits = measured.limits;
  cl_mem_flags flags = object.space == WEFT_CONSTANT ? CL_MEM_READ_ONLY : 0;
  if (!object.argument) {
    if (object.space == WEFT_GLOBAL && object.size != 0) limits.address = launch_.program_globals;
  } else if (object.space == WEFT_LOCAL) {
    measured.size = arguments_.word(*object.argument);
  } else {
    const Extent& extent = extents_[*object.argument];
    limits.address = extent.address;
    measured.size = extent.size;
    if (const MemoryObject* given = arguments_.slots()[*object.argument].object) flags |= given->flags();
    if (extent.size == Extent::unknown) {
      const auto whole = arguments_.code().context->shared_allocations().find(as_pointer(extent.address));
      limits.below = whole ? extent.address - whole->address : unbounded / 2;
      measured.size = whole ? whole->size : unbounded;
    }
  }
  limits.readable = (flags & CL_MEM_WRITE_ONLY) != 0 ? 0 : measured.size;
  limits.writable = (flags & CL_MEM_READ_ONLY) != 0 ? 0 : measured.size;
  return measured;
}

/// Arguments that overlap share their cells. Memory that nothing writes needs none.
void LaunchCheck::shadow_global_memory() {
  std::vector<size_t> order;
  for (size_t i = 0; i < objects_.size(); ++i) {
    const uint64_t size = objects_[i].size;
    if (code_.objects[i].space == WEFT_GLOBAL && size != 0 && size != unbounded) order.push_back(i);
  }
  const auto begin_of = [&](size_t i) { return objects_[i].limits.address - objects_[i].limits.below; };
  std::ranges::sort(order, {}, begin_of);
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    uint64_t end = begin_of(*first) + 1;
    unsigned shift = objects_[*first].shift;
    bool is_written = false;
    for (; last != order.end() && begin_of(*last) < end; ++last) {
      end = std::max(end, begin_of(*last) + objects_[*last].size);
      shift = std::min(shift, objects_[*last].shift);
      is_written |= code_.objects[*last].is_written;
    }
    if (!is_written) continue;
    const uint64_t begin = begin_of(*first) >> shift << shift;
    Cell* cells = shadows_.emplace_back(allocate_cells(((end - begin) >> shift) + 1)).get();
    for (const size_t i : std::span(first, last)) {
      objects_[i].cells = cells;
      objects_[i].shift = shift;
      objects_[i].first_byte = objects_[i].limits.address - begin;
      objects_[i].limits.is_watched = 1;
    }
  }
}

void LaunchCheck::shadow_local_memory() {
  for (size_t i = 0; i < objects_.size(); ++i) {
    if (code_.objects[i].space != WEFT_LOCAL) continue;
    objects_[i].first_byte = local_cell_count_ << objects_[i].shift;
    objects_[i].limits.is_watched = 1;
    local_cell_count_ += (objects_[i].size >> objects_[i].shift) + 1;
  }
}

/// A thread runs one group at a time, from start to end.
Cell* LaunchCheck::local_cells(uint64_t group) const {
  struct Current {
    uint64_t serial, group;
    Cell* cells;
  };
  static constinit thread_local Current current{};
  if (current.serial != serial_ || current.group != group) [[unlikely]] {
    auto& cells = get_thread_instance<std::vector<Cell>>();
    cells = std::vector<Cell>(local_cell_count_);
    current = {serial_, group, cells.data()};
  }
  return current.cells;
}

template <uint32_t (LaunchCheck::*member)(const LaunchCheck::Event&)>
uint32_t LaunchCheck::hook(void* self, uint64_t where, int64_t offset, uint64_t who, uint64_t epochs, uint64_t detail) {
  return (static_cast<LaunchCheck*>(self)->*member)(
      {static_cast<uint32_t>(where), static_cast<uint32_t>(where >> 32), offset, who, epochs, detail});
}

uint32_t LaunchCheck::touch(const Event& event) {
  const CheckSite& site = code_.sites[event.site];
  const Object& object = objects_[event.object];
  const bool is_local = code_.objects[event.object].space == WEFT_LOCAL;
  const uint64_t group = event.who >> local_id_bits;
  Cell* cells = is_local ? local_cells(group) : object.cells;
  const uint64_t size = site.used != 0 ? site.used : site.size != 0 ? site.size : event.detail;
  if (cells == nullptr || size == 0) return 0;

  const Mark now{.item = group << ordering_.group_shift | (event.who - (group << local_id_bits)),
                 .epoch = std::min<uint32_t>(is_local ? event.epochs : event.epochs >> 32, Mark::last_epoch),
                 .sort = site.is_atomic ? (site.writes ? Mark::atomic_write : Mark::atomic_read)
                                        : (site.writes ? Mark::write : Mark::read),
                 .site = std::min(event.site + 1, Mark::last_site)};
  Cell* first = cells + ((object.first_byte + event.offset + site.first_used) >> object.shift);
  Mark rival;
  bool is_unwritten = false;
  for (Cell& cell : std::span(first, size >> object.shift)) {
    if (is_local && now.sort != Mark::write && cell.written.load(std::memory_order_relaxed).is_blank()) [[unlikely]] {
      is_unwritten = true;
      if (site.writes) cell.written.store({.item = 1}, std::memory_order_relaxed);
    }
    const Mark found = now.sort == Mark::write
                           ? ordering_.note_write(cell, now, site.has_value ? event.detail : serial_ + event.who)
                           : ordering_.note_other(cell, now);
    if (found.site != 0) rival = found;
  }
  if (is_unwritten && site.reads && !site.may_be_unwritten && code_.sees_all_local_writes) report_unwritten(event);
  if (rival.site != 0 && !has_acquired_[group % has_acquired_.size()]) report_race(event, now, rival);
  return 0;
}

/// Which accesses an atomic has ordered is not followed: the group is given the benefit of the doubt.
uint32_t LaunchCheck::acquire(const Event& event) {
  has_acquired_[(event.who >> local_id_bits) % has_acquired_.size()].store(true, std::memory_order_relaxed);
  return 0;
}

}  // namespace weft::tools
