// How a launch's local size decides the size of its sub-groups.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/module.h"

namespace weft::compiler {

/// In a work-group of one of these widths, a row is a sub-group. Programs that see `cl_intel_subgroups` count on that
/// without requiring it.
inline constexpr std::array<uint32_t, 2> sub_group_row_widths{8, 16};

/// `local_size_x` if that makes each row of the work-group a sub-group, and otherwise 0.
inline uint32_t get_sub_group_row_width(const KernelInfo& kernel, uint64_t local_size_x) {
  const bool rows_are_sub_groups =
      kernel.required_sub_group_size == 0 && std::ranges::contains(sub_group_row_widths, local_size_x);
  return rows_are_sub_groups ? static_cast<uint32_t>(local_size_x) : 0;
}

/// The size of all of a work-group's sub-groups but the last. `usual_size` is the kernel's on the device.
inline uint32_t get_sub_group_size(const KernelInfo& kernel, uint32_t usual_size, uint64_t local_size_x) {
  const uint32_t row_width = get_sub_group_row_width(kernel, local_size_x);
  return row_width != 0 ? row_width : usual_size;
}

}  // namespace weft::compiler
