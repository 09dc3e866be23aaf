#pragma once

#include <memory>
#include <vector>

#include "runtime/arguments.h"
#include "tools/fault_log.h"
#include "tools/shadow.h"

namespace weft::tools {

/// Whether `weft check` looks for races and for reads of unwritten local memory.
bool watches_memory();

/// The host's half of one launch of a checked kernel: its limits, its shadow memory and its hooks.
class LaunchCheck {
 public:
  LaunchCheck(const compiler::CheckedKernel& code, const Arguments& arguments, const BoundLaunch& launch);

  /// The launch with the further arguments. It refers to this object.
  const BoundLaunch& launch() const { return launch_; }

 private:
  struct Object {
    compiler::ArgumentLimits limits{};
    uint64_t size = 0;
    Cell* cells = nullptr;    // Of global memory. Local memory's belong to the thread that runs the group.
    uint64_t first_byte = 0;  // Where offset 0 is in the bytes that the cells cover.
    unsigned shift = 0;       // From bytes to cells.
  };
  struct Event {
    uint32_t site, object;
    int64_t offset;
    uint64_t who, epochs, detail;
  };

  template <uint32_t (LaunchCheck::*member)(const Event&)>
  static uint32_t hook(void* self, uint64_t where, int64_t offset, uint64_t who, uint64_t epochs, uint64_t detail);
  uint32_t fault(const Event& event);
  uint32_t touch(const Event& event);
  uint32_t admit(const Event& event);
  uint32_t acquire(const Event& event);

  Object measure(const compiler::CheckedObject& object) const;
  void shadow_global_memory();
  void shadow_local_memory();
  Cell* local_cells(uint64_t group) const;

  void describe_access(const Event& event, Finding& finding) const;
  void report_image(const Event& event);
  void report_race(const Event& event, Mark now, Mark rival);
  void report_unwritten(const Event& event);

  const compiler::CheckedKernel& code_;
  const Arguments& arguments_;
  BoundLaunch launch_;
  std::vector<std::byte> block_;
  std::vector<Extent> extents_;
  const uint64_t serial_;
  std::vector<Object> objects_;
  std::vector<std::shared_ptr<Cell>> shadows_;
  uint64_t local_cell_count_ = 0;
  Ordering ordering_;
  std::vector<std::atomic<bool>> has_acquired_;  // By group, modulo its size.
  FaultLog log_;
};

}  // namespace weft::tools
